"""A file of ids: one to a line, in a table's first column, or all on one line."""

import codecs
import re
from collections.abc import Iterator

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.wikidata.selection.ids import IdSet
from dumpmill.wikidata.shredding.text import Text

_ID = re.compile(
    rb"""[ \t"'<]*(?:wd:|https?://www\.wikidata\.org/(?:entity/|wiki/(?:\w+:)?))?"""
    rb"""([QPLqpl][1-9][0-9]{0,11})["'>]*(?: *(?:[,;\t]|#.*|\Z)| +(?=\S*[QPLqpl][1-9]))"""
)
_HEADER = re.compile(rb"""["' ]*(?![QPLqpl]?[0-9]|<?https?:|wd:)[^"' ]""")
_NOTHING = re.compile(rb'#|[,;"\s]*\Z|"?sep=.?"?\Z')
_QUOTED_CELL = re.compile(rb'(?<![^,;\t\r\n])"(?:[^"]++|"")*+"(?![^,;\t\r\n])')
_AS_SPACES = bytes.maketrans(b"\r\n", b"  ")


def read_ids(location: str) -> IdSet:
    try:
        content = storage.read_bytes(location)
    except FileNotFoundError:
        raise DumpmillError(f"{location}: there is no such file of ids.") from None
    if b"\0" in content:
        raise DumpmillError(f"{location}: the file is not text, or is in UTF-16, so save it as UTF-8.")

    def refusal(offset: int, row: bytes, cause: str) -> DumpmillError:
        line = len(content[:offset].splitlines()) + 1
        return DumpmillError(f"{location}: cannot read line {line:,}, {row[:40].decode(errors='replace')!r}: {cause}.")

    rows = list(_rows(content))
    headed = bool(rows and not _ID.match(rows[0][1]) and _HEADER.match(rows[0][1]))
    ids = []
    for offset, row in rows[headed:]:
        if not (found := _ID.match(row)):
            raise refusal(offset, row, "it is not an id such as Q5; in a table, ids belong in the first column")
        ids.append(found[1].upper())
        # Further ids are a table's other columns only under a header, and never after a mere space.
        if found.end() < len(row) and (found[0].endswith(b" ") or (not headed and _ID.match(row, found.end()))):
            if len(rows) > 1:
                raise refusal(offset, row, "it has several ids; put one on each line, or give the table a header")
            while found.end() < len(row):
                if not (found := _ID.match(row, at := found.end())):
                    raise refusal(offset, row[at:], "it is not an id such as Q5")
                ids.append(found[1].upper())
    if not ids:
        raise DumpmillError(f"{location}: the file holds no id such as Q5.")
    return IdSet([Text.of(ids).id_codes()])


def _rows(content: bytes) -> Iterator[tuple[int, bytes]]:
    """With their offsets, and without comments and empty rows."""
    flat = content.replace(codecs.BOM_UTF8, b"   ").replace("\N{NO-BREAK SPACE}".encode(), b"  ")
    if b'"' in flat:
        flat = _QUOTED_CELL.sub(lambda cell: cell[0].translate(_AS_SPACES), flat)
    offset = 0
    for line in flat.splitlines(keepends=True):
        if not _NOTHING.match(row := line.strip()):
            yield offset, row
        offset += len(line)
