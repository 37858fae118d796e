"""Pieces of the regular expressions that the readers build from a language's words."""

import re
from collections.abc import Iterable
from itertools import groupby

DASH = "[-‐‑‒–—―−－~〜～]"
SPACED = "A-Za-zÀ-ɏͰ-ۿა-ჿ"
"""The letters of scripts that end a word with a space. In the others, anything may follow a word directly."""

YEAR = re.compile(r"1\d{3}|20\d\d")
"""A number that may well be one."""

_SPACED = re.compile(f"[{SPACED}]")


def any_of(words: Iterable[str]) -> str:
    """Matches the longest of the words, but not the start of a longer one. Shared beginnings are tried once."""
    return _tree(sorted(set(words) - {""}), "") or "(?!)"


def _tree(words: list[str], last: str) -> str:
    branches = [
        re.escape(letter) + _tree([word[1:] for word in group], letter)
        for letter, group in groupby(filter(None, words), key=lambda word: word[0])
    ]
    if "" in words:
        branches.append(f"(?![{SPACED}])" if _SPACED.match(last) else "")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
