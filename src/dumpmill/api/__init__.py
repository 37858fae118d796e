"""The Python interface: the steps' own logic, in the caller's process and with no workflow."""

import os
from collections.abc import Callable, Iterable
from types import UnionType

from dumpmill.errors import BadInput, DumpmillError

Location = str | os.PathLike[str]
"""A path or a URL."""
Namespaces = int | Iterable[int] | None
"""None stands for all."""
OnError = Callable[[BadInput], object]


def fail(error: BadInput) -> None:
    raise error from None


def check_type(value: object, kind: type | UnionType, rule: str) -> None:
    """For the arguments that would otherwise fail deep inside, in words that do not help."""
    if not isinstance(value, kind):
        raise DumpmillError(f"{rule}, and not {type(value).__name__}.")


def numbers_of(namespaces: Namespaces) -> frozenset[int] | None:
    if namespaces is None:
        return None
    numbers = frozenset([namespaces] if isinstance(namespaces, int) else namespaces)
    if any(isinstance(number, str) for number in numbers):
        raise DumpmillError(f"Namespaces are numbers, such as 0 for articles, and not {namespaces!r}.")
    return numbers
