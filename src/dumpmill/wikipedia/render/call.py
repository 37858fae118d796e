"""One use of a template, as its description sees it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dumpmill.wikipedia.values.locale import Locale


class Style(NamedTuple):
    locale: Locale
    words: Mapping[str, Any]
    """The language's `inline` topic."""
    countries: Mapping[str, str]
    """Articles by country code."""
    prose: bool


class Call(dict[str, str]):
    """A template's arguments, each expanded when it is first asked for. A missing one is empty."""

    __slots__ = ("_expand", "style", "written")

    def __init__(self, written: Mapping[str, str], style: Style, expand: Callable[[str], str]) -> None:
        """`expand` takes an argument's name."""
        self.written = written
        self.style = style
        self._expand = expand

    def __missing__(self, name: str) -> str:
        value = self.written.get(name, "")
        if "{{" in value:
            value = self[name] = self._expand(name).strip()
        return value

    def unnamed(self) -> list[str]:
        """The unnamed arguments that are not blank."""
        return [value for name in self.written if name.isdigit() and name != "0" and (value := self[name])]
