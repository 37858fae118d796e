"""Closes the gaps that removed templates and notes leave in a sentence."""

import re
from functools import cache

from dumpmill.wikipedia import languages
from dumpmill.wikipedia.render.expansion import UNKNOWN
from dumpmill.wikipedia.wiki import Wiki

_GAP = re.compile(f"{UNKNOWN}(?: ?{UNKNOWN})*+")
_PAIRS = dict(zip('(（[［【「『《〈“«„/"', ')）]］】」』》〉”»“/"', strict=True))
_OPENERS = frozenset("(（[［【")
_CLOSERS = frozenset(")）]］】")
_COMMAS = frozenset(",，、،")
_SEPARATORS = _COMMAS | frozenset(";；؛:：")
_STOPS = frozenset(".。．।")
_CLAUSE_ENDS = _SEPARATORS | _CLOSERS | _STOPS
_REACH = 120  # how far from a gap its label and brackets can lie


def close_gaps(text: str, wiki: Wiki) -> str:
    """Takes out each `UNKNOWN` of a line, with the label, brackets and punctuation that only it needed."""
    label = _label(wiki.site.language)
    done: list[str] = []
    left, *rest = _GAP.split(text)
    for right in rest:
        done.append(left[:-_REACH])
        left = _join(left[-_REACH:], right[:_REACH], label) + right[_REACH:]
    return ("".join(done) + left).rstrip(" ,;，、；").lstrip()


def _join(left: str, right: str, label: re.Pattern[str]) -> str:
    spaced = left.endswith(" ") or right.startswith(" ")
    left, right = left.rstrip(), right.lstrip()
    while right:
        before, after = left[-1:], right[0]
        if _PAIRS.get(before) == after:
            spaced = left[-2:-1] == " "
            left, right = left[:-1].rstrip(), right[1:]
            spaced = spaced or right.startswith(" ")
        elif after not in _CLAUSE_ENDS:
            break
        elif (found := label.search(left)) and after not in _STOPS:
            left = left[: found.start() + 1]
        elif after in _SEPARATORS and (not before or before in _OPENERS or _outweighs(before, after)):
            right, spaced = right[1:], right[1:2] == " "
        elif before in _SEPARATORS:
            left = left[:-1].rstrip()
        elif after in _STOPS and (not before or before in _STOPS) and not right.startswith(".."):
            right, spaced = right[1:], True
        else:
            return left + right
        right = right.lstrip()
    if left[-1:] in _OPENERS or not spaced:
        return left + right
    return f"{left} {right}"


def _outweighs(before: str, after: str) -> bool:
    return before in _SEPARATORS and (after in _COMMAS or before not in _COMMAS) and before not in ":："


@cache
def _label(language: str) -> re.Pattern[str]:
    """A last clause that only announces something: `; French:` or `(pronounced`."""
    words = "|".join(map(re.escape, languages.words(language, "prose")["announcing"])) or "(?!)"
    return re.compile(rf"[(（\[,;，、；](?:[^(（\[,;，、；:：)）.。]{{1,40}}+[:：]|(?: ?(?i:{words}|/))++)\Z")
