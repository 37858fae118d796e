"""Read a saved answer of MediaWiki's `meta=siteinfo` API, in format version 1 or 2."""

import gzip
import json
import zlib
from dataclasses import dataclass
from typing import Any

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia.sites import Facts


@dataclass(frozen=True)
class Siteinfo:
    facts: Facts = Facts()  # noqa: RUF009
    base: str = ""  # the main page's address
    language: str = ""  # MediaWiki's code for the content language
    language_links: dict[str, str] | None = None  # prefix -> address; None without an interwikimap
    other_prefixes: frozenset[str] = frozenset()


def read_siteinfo(location: str) -> Siteinfo:
    try:
        data = storage.read_bytes(location)
        answer = json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    except FileNotFoundError:
        raise DumpmillError(f"{location}: the siteinfo file does not exist.") from None
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise DumpmillError(f"{location}: cannot read the siteinfo file as JSON: {error}.") from None
    try:
        return _parse(answer["query"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "it has another shape"
        raise DumpmillError(f"{location}: the file is no answer of MediaWiki's siteinfo API: {cause}.") from None


def _parse(query: dict[str, Any]) -> Siteinfo:
    general = query.get("general", {})
    namespaces = list(query["namespaces"].values())
    names = [(int(entry["id"]), _text(entry, "name")) for entry in namespaces]
    names += [(int(entry["id"]), entry["canonical"].strip()) for entry in namespaces if "canonical" in entry]
    names += [(int(entry["id"]), _text(entry, "alias")) for entry in query.get("namespacealiases", ())]
    facts = Facts(
        database=general.get("wikiid", "").strip(),
        names=tuple(names),
        case_sensitive=frozenset(int(entry["id"]) for entry in namespaces if entry.get("case") == "case-sensitive"),
        redirect_words=tuple(
            word.strip()
            for entry in query.get("magicwords", ())
            if entry["name"] == "redirect"
            for word in entry["aliases"]
        ),
    )
    prefixes = {entry["prefix"].lower().replace("_", " "): entry for entry in query.get("interwikimap", ())}
    language_links = {prefix: entry["url"].strip() for prefix, entry in prefixes.items() if "language" in entry}
    return Siteinfo(
        facts,
        base=general.get("base", "").strip(),
        language=general.get("lang", "").strip(),
        language_links=language_links if prefixes else None,
        other_prefixes=frozenset(prefixes.keys() - language_links.keys()),
    )


def _text(entry: dict[str, str], key: str) -> str:
    """Format 1 keeps an entry's main value under `*`."""
    return (entry["*"] if "*" in entry else entry[key]).strip()
