"""What a dump says about its wiki before the first page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Header:
    """A dump's `<siteinfo>`; what it lacks is empty."""

    file: str
    sitename: str
    dbname: str
    base: str
    namespaces: dict[int, str]
    case_sensitive: frozenset[int]  # namespaces whose first letter is not capitalised
