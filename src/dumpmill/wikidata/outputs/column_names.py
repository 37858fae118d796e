"""The columns that a subset's CSV and Parquet can have."""

import re
from dataclasses import dataclass

from dumpmill.config.wikidata import Subset
from dumpmill.errors import DumpmillError

_COLUMN = re.compile(
    r"(?P<kind>id|type|modified|label|description|aliases|sitelink)(?::(?P<of>[a-z][a-z0-9_-]*(?:-x-Q[0-9]+)?))?"
    r"|(?P<property>P[1-9][0-9]*)(?P<labelled>\.label)?"
)


@dataclass(frozen=True)
class Column:
    header: str
    kind: str
    """A key such as `label`, or a property."""
    languages: tuple[str, ...]
    """In order of preference."""
    site: str | None = None
    labelled: bool = False

    @property
    def is_list(self) -> bool:
        return self.kind == "aliases" or self.kind.startswith("P")


def columns_of(name: str, subset: Subset) -> list[Column]:
    columns = []
    for header, given in subset.columns.items():
        found = _COLUMN.fullmatch(given)
        kind, of = (found["kind"] or found["property"], found["of"]) if found else ("", None)
        if not found or (of and kind in ("id", "type", "modified")) or (kind == "sitelink" and not of):
            raise DumpmillError(
                f"In the configuration, wikidata.subsets.{name}.columns has {given!r}; a column is id, type, modified, "
                "label, description or aliases, or is like label:de, sitelink:enwiki, P569 or P19.label."
            )
        languages = fallback([of] if of else subset.languages)
        columns.append(Column(header, kind, languages, of if kind == "sitelink" else None, bool(found["labelled"])))
    return columns


def fallback(languages: list[str] | None) -> tuple[str, ...]:
    """Each language and then its base, then `mul`, which holds for all languages, and last English."""
    given = (each for language in languages or ["en"] for each in (language, language.partition("-")[0]))
    return tuple(dict.fromkeys([*given, "mul", "en"]))
