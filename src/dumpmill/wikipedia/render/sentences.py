"""Cuts text at the end of a sentence, in any script."""

import re
from collections.abc import Iterator

from dumpmill.wikipedia.wiki import Wiki

_END = re.compile(r"[.!?][\"'”’»)]*+(?= )|[。！？।॥۔؟։።။។][”」』）]*+")
_ROMAN_OR_DAY = re.compile(r"[0-9]{1,3}|[IVX]+")
_LONGEST_WORD = 20
_LONGEST_BRACKET = 300


def sentences(text: str, wiki: Wiki) -> Iterator[str]:
    """Each with the space before it, so that they join into the text again."""
    start = 0
    for end in _END.finditer(text):
        if _ends_sentence(text, end, wiki):
            yield text[start : end.end()]
            start = end.end()
    yield text[start:]


def first_sentences(text: str, limit: int, wiki: Wiki) -> str:
    """As many whole sentences as fit the limit, and at least one."""
    if len(text) <= limit:
        return text
    length = 0
    for sentence in sentences(text, wiki):
        if length and length + len(sentence) > limit:
            break
        length += len(sentence)
    return text[:length]


def _ends_sentence(text: str, end: re.Match[str], wiki: Wiki) -> bool:
    start, stop = end.span()
    near = text[max(stop - _LONGEST_BRACKET, 0) : stop]
    if any(near.rfind(opener) > near.rfind(closer) for opener, closer in ("()", "（）", "「」", "『』")):
        return False
    if not end[0][0].isascii():
        return True
    following = text[stop + 1 : stop + 2]
    if following.islower() and following < "\u10a0":  # Georgian begins no sentence with a capital
        return False
    if end[0] != ".":
        return True
    words = wiki.words("prose")
    word = text[max(start - _LONGEST_WORD, 0) : start].rpartition(" ")[2].lstrip("(")
    is_initial = len(word.rpartition(".")[2]) == 1 and word[-1].lower() != word[-1].upper()
    is_ordinal = words["ordinals_take_a_stop"] and _ROMAN_OR_DAY.fullmatch(word)
    return not (is_initial or is_ordinal or word in words["abbreviations"])
