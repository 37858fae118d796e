"""Reading CSV and TSV, as programs and spreadsheets save them."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from dumpmill.compression import spans
from dumpmill.compression.chunks import Damage
from dumpmill.describe.table import Columns, Piece, Unaligned, choose, numbers_of
from dumpmill.errors import BadInput, DumpmillError

log = logging.getLogger(__name__)

_SAMPLE_BYTES = 1 << 18
MAX_ROW_BYTES = 50_000_000
_EXCEL_HINT = re.compile(rb'(?:\xef\xbb\xbf)?"?sep=([ -~\t])"?(?=[\r\n])')
_ROW = re.compile(rb'(?:(?<![^,;|\t\n])"(?:[^"]++|"")*+"|[^\r\n])++')
_BLANK = re.compile(rb"(?m)^[ \t]++(?=\r?$)")  # Arrow passes over only lines that are quite empty
_BEFORE_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?(?:[ \t]*+[\r\n])*+")
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)
_LOCAL_NUMBER = re.compile(r"\s*[-+]?(\d{1,3}([,.'\s]\d{3})+|\d+)([.,]\d+)?\s*")
_COMMA_NUMBER = re.compile(r"\s*[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?\s*")
# Arrow takes a number with spaces around it, but an empty cell or an NA only as it is listed.
_PADDINGS = {(" " * few, " " * many)[::turn] for few in range(2) for many in range(25) for turn in (1, -1)}
_EMPTY = sorted({left + word + right for word in pyarrow.csv.ConvertOptions().null_values for left, right in _PADDINGS})
_conversion = partial(pyarrow.csv.ConvertOptions, null_values=_EMPTY, strings_can_be_null=True)


class CsvTable:
    """The first rows decide the delimiter, and which columns are numeric."""

    def __init__(self, source: spans.Source, wanted: Sequence[str]) -> None:
        self._source = source
        with closing(self._rows(spans.whole(source), quoted=True)) as blocks:
            sample = next((block for block in blocks if block.strip()), b"")
        sample = (sample[: sample.rfind(b"\n", 0, _SAMPLE_BYTES) + 1] if b'"' not in sample else b"") or sample
        if hint := _EXCEL_HINT.match(sample):
            sample = sample[hint.end() :]
        self._hint_bytes = hint.end() if hint else 0
        header = _BEFORE_HEADER.sub(b"", sample).decode().strip("\r\n").partition("\n")[0]
        if not header:
            raise DumpmillError(f"{source.name}: the file is empty.")
        marks = hint[1].decode() if hint else ",\t;|"
        self._delimiter = max(marks, key=lambda mark: len(next(csv.reader(io.StringIO(header, None), delimiter=mark))))
        self._names: list[str] = []
        self._point = "."
        rows = self._first_rows(sample + b"\n")
        self._names = [name.strip() for name in rows.schema.names]
        self._headers = dict(zip(self._names, rows.schema.names, strict=True))
        rows = rows.rename_columns(self._names)
        self.columns, self.numeric = choose(source.name, rows.schema, wanted)
        self._check(rows, wanted)

    def _first_rows(self, sample: bytes) -> Any:
        """Semicolons are what a spreadsheet saves where the comma is the decimal point."""
        try:
            rows = self._parse(sample, None, _conversion())
        except pa.ArrowInvalid as error:
            raise self._refusal(error, sample, 0) from None
        if self._delimiter == ";":
            other = self._parse(sample, None, _conversion(decimal_point=","))
            # A column such as 4.500 is no sign of a decimal point, since it may be four and a half thousand.
            commas = any(_has_commas(column) for column in rows.columns)
            with_points = [b for a, b in zip(rows.columns, other.columns, strict=True) if pa.types.is_floating(a.type)]
            if (commas or any(map(_cells, with_points))) and all(map(_fits_commas, with_points)):
                self._point, rows = ",", other
        return rows

    def _check(self, rows: Any, wanted: Sequence[str]) -> None:
        """Numbers must not pass for text, or a row for the header, in silence."""
        if self.numeric and all(map(_NUMBER.fullmatch, self.numeric)):
            log.warning("%s: the first row is taken as the header, although it holds numbers.", self._source.name)
        for name, column in zip(self._names, rows.columns, strict=True):
            if pa.types.is_string(column.type) and (not wanted or name in wanted):
                cells, marks = _cells(column), str.maketrans(".,", ",.") if self._point == "," else {}
                odd = [cell for cell in cells if not _NUMBER.fullmatch(cell.translate(marks))]
                if odd and 2 * sum(not _LOCAL_NUMBER.fullmatch(cell) for cell in odd) < len(cells):
                    problem = f"{self._source.name}: the column {name} holds {odd[0][:40]!r}, which is no plain number"
                    if odd == cells[:1] and not _LOCAL_NUMBER.fullmatch(odd[0]):
                        problem += " (the header has to be one row, with no title above it)"
                    elif self._point == "," and _COMMA_NUMBER.fullmatch(odd[0]):
                        problem += " (in a file with semicolons, its point may separate thousands)"
                    if name in self.columns:
                        raise DumpmillError(f"{problem}.")
                    log.warning("%s, so it is left out.", problem)

    def _refusal(self, error: Exception, block: bytes, lines_before: int) -> DumpmillError:
        """Arrow counts rows from the block's start, and leaves out empty lines."""
        cause, place, block = str(error), "the rows", _BLANK.sub(b"", block)
        if found := re.search(r"Row #(\d+): (.*)", cause, re.DOTALL):
            row = next(islice(_ROW.finditer(block), int(found[1]) - 1, None), None)
            place = f"line {lines_before + len(block[: row.start()].splitlines()) + 1:,}" if row else place
            column, cause = re.match(r"In CSV column #(\d+)", cause), found[2]
            if column:
                cause = (
                    f"the column {self._names[int(column[1])]} holds {cause.partition('value ')[2]}, which is no number"
                )
            elif cause.startswith("Expected 1 columns"):
                cause = "it has more cells than the first row, which has to be the header and not a title"
        return DumpmillError(f"{self._source.name}: cannot read {place}: {cause}.")

    def pieces(self, size: int | None) -> list[Piece]:
        cut = spans.cut(self._source, size) if size else [spans.whole(self._source)]
        return [Piece(str(number), span) for number, span in enumerate(cut)]

    def read(self, piece: Piece) -> Iterator[Columns]:
        types = {self._headers[name]: pa.float64() if name in self.numeric else pa.binary() for name in self.columns}
        options = _conversion(column_types=types, include_columns=list(types), decimal_point=self._point)
        headers = [self._headers[name] for name in self._names]
        has_header, is_whole = piece.span.start == 0, piece.span == spans.whole(self._source)
        lines, skipped = 0, self._hint_bytes * has_header
        for block in filter(None, self._rows(piece.span, is_whole)):
            block, skipped = block[skipped:], 0
            before, lines = lines, lines + (block.count(b"\n") if is_whole else 0)
            if block.isspace():
                continue
            try:
                table = self._parse(block, None if has_header else headers, options)
            except pa.ArrowInvalid as error:
                if not is_whole:
                    raise Unaligned from None  # or broken, which reading it as one will tell
                raise self._refusal(error, block, before) from None
            has_header = False
            for batch in table.to_batches():
                yield [numbers_of(batch[self._headers[name]], name in self.numeric) for name in self.columns]
        if has_header and not is_whole:
            raise Unaligned  # the next piece would take the header for a row

    def _parse(self, block: bytes, names: list[str] | None, options: Any) -> Any:
        block = block if names else _BEFORE_HEADER.sub(b"", block)
        reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names)
        parsing = pyarrow.csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True)
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, options)
        return pyarrow.csv.read_csv(pa.BufferReader(_BLANK.sub(b"", block)), reading, parsing, options)

    def _rows(self, span: spans.Span, quoted: bool) -> Any:
        """Blocks of the rows that follow a line feed in the span. Only `quoted` ones span lines."""
        rest, started = b"", span.start == 0
        with closing(spans.SpanReader(span).chunks()) as chunks:
            for chunk in chunks:
                if isinstance(chunk, Damage):
                    raise BadInput(span.source.name, chunk.offset, chunk.what, chunk.cause)
                data = chunk.data
                if not started:
                    if not chunk.inside:
                        return
                    _, feed, data = data.partition(b"\n")
                    started = bool(feed)
                end = (data.rfind(b"\n") if chunk.inside else data.find(b"\n")) + 1
                block, rest = (b"".join([rest, memoryview(data)[:end]]), data[end:]) if end else (b"", rest + data)
                if len(rest) > MAX_ROW_BYTES:
                    cause = f"it is longer than {MAX_ROW_BYTES // 10**6} MB, or the lines end in carriage returns alone"
                    raise BadInput(span.source.name, chunk.offset, "a row", cause)
                if b'"' in block and block.count(b'"') % 2:
                    if not quoted:
                        raise Unaligned
                    if len(block) < MAX_ROW_BYTES:  # or the quote is a stray one
                        block, rest = b"", block + rest
                if block:
                    yield block
                if end and not chunk.inside:
                    return
        yield rest


def _cells(column: Any) -> list[str]:
    return list(filter(None, column.to_pylist())) if pa.types.is_string(column.type) else []


def _fits_commas(column: Any) -> bool:
    return all(map(_COMMA_NUMBER.fullmatch, _cells(column)))


def _has_commas(column: Any) -> bool:
    return _fits_commas(column) and any("," in cell for cell in _cells(column))
