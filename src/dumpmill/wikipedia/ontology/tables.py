"""The rows of the tables that a table mapping recognises by their headings."""

import re
from collections.abc import Iterator

from dumpmill.wikipedia.ontology.kinds import TableMapping
from dumpmill.wikipedia.values.reader import Values
from dumpmill.wikipedia.wikitext.links import LABEL

# From a table's start to its end, or to a table inside it.
_TABLE = re.compile(r"\{\|[^\n]*+((?:\n(?![ \t]*+(?:\|\}|\{\|))[^\n]*+)*+)")
_ROW_START = re.compile(r"\n[ \t]*+\|-[^\n]*+")
_CAPTION = re.compile(r"\n[ \t]*+\|\+[^\n]*+")
_NESTED = rf"\[\[{LABEL}\]\]|\{{\{{(?:[^{{}}]++|\{{\{{[^{{}}]*+\}}\}})*+\}}\}}"
_CELL = re.compile(
    r"(?:\n[ \t]*+[|!]|\|\||!!)(?:([^|\[{\n!]*+)\|(?!\|))?"
    rf"((?:[^\n|!\[{{]++|{_NESTED}|(?!\n[ \t]*+[|!]|\|\||!!)[\s\S])*+)"
)
_SPAN = re.compile(r"(row|col)span\s*=\s*[\"']?([0-9]{1,3})")
_HEAD_LENGTH = 2000
_HEADING_LENGTH = 200
_MAX_COLUMNS = 100


def mapped_rows(
    text: str, mappings: list[TableMapping], values: Values
) -> Iterator[tuple[TableMapping, dict[str, str], int]]:
    """Each row's cells under the mapping's names for their columns, with the first cell under the empty name."""
    for table in _TABLE.finditer(text):
        head = table[1][:_HEAD_LENGTH].lower()
        if not (candidates := [mapping for mapping in mappings if _has_keywords(mapping, head)]):
            continue
        rows = _rows(table[1], table.start(1))
        headings = [values.text(cell)[:_HEADING_LENGTH].lower() for cell in next(rows, ([], 0))[0]]
        fitting = [mapping for mapping in candidates if _has_keywords(mapping, "\n".join(headings))]
        columns = [(mapping, _columns(mapping, headings)) for mapping in fitting]
        for cells, offset in rows if columns else ():
            if len(cells) == len(headings):
                for mapping, named in columns:
                    yield mapping, {"": cells[0]} | {name: cells[index] for name, index in named}, offset


def _has_keywords(mapping: TableMapping, text: str) -> bool:
    return all(any(word in text for word in group) for group in mapping.keywords)


def _columns(mapping: TableMapping, headings: list[str]) -> list[tuple[str, int]]:
    """The best heading for each column: the one that begins with its words, and has most of them."""
    chosen = []
    for names in mapping.columns:
        fits = [
            (match.start(), -name.count("&"), match.end(), index, name)
            for name in names
            for index, heading in enumerate(headings)
            if (match := re.search(".*?".join(re.escape(word.strip()) for word in name.split("&")), heading))
        ]
        if fits:
            *_, index, name = min(fits)
            chosen.append((name, index))
    return chosen


def _rows(body: str, offset: int) -> Iterator[tuple[list[str], int]]:
    """A cell that spans rows is repeated in each. One that spans columns leaves its row short."""
    spanning: dict[int, tuple[str, int]] = {}  # by column, the cell and how many more rows it fills
    ends = [match.span() for match in _ROW_START.finditer(body)]
    for (_, start), (end, _) in zip([(0, 0), *ends], [*ends, (len(body), 0)], strict=True):
        written = _CELL.findall(_CAPTION.sub("", body[start:end]))[::-1]
        cells: list[str] = []
        while (written or (cells and len(cells) in spanning)) and len(cells) < _MAX_COLUMNS:
            if len(cells) in spanning:
                cell, left = spanning.pop(len(cells))
            else:
                attributes, cell = written.pop()
                left = int(dict(_SPAN.findall(attributes)).get("row", 1))
            if left > 1:
                spanning[len(cells)] = cell, left - 1
            cells.append(cell.strip())
        if cells:
            yield cells, offset + start + 1
