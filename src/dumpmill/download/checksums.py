"""Published checksums."""

import re
from typing import NamedTuple

_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_LINE = re.compile(r"^([0-9a-fA-F]+) [ *]?(\S.*?)\s*$", re.MULTILINE)


class Checksum(NamedTuple):
    algorithm: str
    """As `hashlib` names it."""
    digest: str
    """In lower-case hexadecimal."""


def parse_sums(text: str) -> dict[str, Checksum]:
    """The files of a list as `sha1sum` and its kin write it."""
    lines = _LINE.findall(text.removeprefix("\ufeff"))
    return {name: Checksum(_BY_LENGTH[len(sum_)], sum_.lower()) for sum_, name in lines if len(sum_) in _BY_LENGTH}
