"""The markup with which Chinese, Serbian and other wikis steer conversion between scripts: `-{zh-cn:…;zh-tw:…}-`."""

import re
from collections.abc import Sequence

_RULE = re.compile(r"-\{(?:([A-Za-z;\- ]*+)\|)?([^{}]*+)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*+(?:[^;:=]*+=>)?((?:zh|sr|kk|ku|uz|gan|crh|tg)(?:-[A-Za-z]++)?)\s*+:")
_UNSEEN_FLAGS = frozenset("HT-")


def choose_variants(text: str, preferred: Sequence[str]) -> str:
    """Keeps one wording of each rule. The text around the rules stays in the script that it was written in."""

    def choose(rule: re.Match[str]) -> str:
        flags, body = rule.groups("")
        if _UNSEEN_FLAGS.intersection(flags.replace(" ", "").split(";")):
            return ""
        before, *rest = _VARIANT.split(body)
        if before.strip() or not rest:
            return body
        wordings = dict(zip(map(str.lower, rest[::2]), rest[1::2], strict=True))
        return next((wordings[code] for code in preferred if code in wordings), rest[1]).strip().rstrip(";")

    return _RULE.sub(choose, text)
