"""A CSV, TSV or Parquet table as pieces, and a piece's columns as numbers. NaN stands for an empty cell."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.chunks import Damage
from dumpmill.errors import BadInput, DumpmillError
from dumpmill.parquet import open_parquet

Columns = list[NDArray[np.float64]]

_SAMPLE_BYTES = 1 << 18
_LONGEST_ROW = 1 << 26


class Unaligned(DumpmillError):
    """A piece ended inside quotes, so the file has to be read as one."""


@dataclass(frozen=True)
class Piece:
    name: str
    span: spans.Span
    """Of bytes in a CSV, and of row groups in Parquet."""


class Table(Protocol):
    columns: list[str]
    numeric: set[str]

    def pieces(self, size: int | None) -> list[Piece]: ...

    def read(self, piece: Piece) -> Iterator[Columns]: ...


def open_table(location: str, wanted: Sequence[str]) -> Table:
    is_folder = not storage.is_http(location) and storage.filesystem(location)[0].isdir(storage.absolute(location))
    names = (
        [f"{location}/{name}" for name in storage.names_in(location) if name.endswith(".parquet")]
        if is_folder
        else [location]
    )
    if not names:
        raise DumpmillError(f"{location}: the folder holds no Parquet file.")
    sources = [spans.identify(name) for name in names]
    try:
        with sources[0].open() as file:
            return _Parquet(sources, wanted) if file.read(4) == b"PAR1" else _Csv(sources[0], wanted)
    except (pa.ArrowException, UnicodeDecodeError, csv.Error) as error:
        raise DumpmillError(f"{location}: cannot read the file as Parquet, or as CSV in UTF-8: {error}.") from None


def _choose(name: str, schema: Any, wanted: Sequence[str]) -> tuple[list[str], set[str]]:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    numeric = [field.name for field in schema if any(kind(field.type) for kind in kinds)]
    for column in wanted or numeric:
        if schema.names.count(column) != 1:
            problem = "more than one column" if column in schema.names else "no column"
            raise DumpmillError(f"{name} has {problem} named {column}; its columns are {', '.join(schema.names)}.")
    return list(dict.fromkeys(wanted or numeric or schema.names)), set(numeric)


def _numbers(column: Any, numeric: bool) -> NDArray[np.float64]:
    """Built from buffers, because `to_numpy` imports pandas."""
    if pa.types.is_null(column.type) or not len(column):
        return np.empty(0)
    values = np.zeros(len(column))
    if numeric:
        column = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
        values = np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset)
    if not column.null_count:
        return values
    present = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return np.where(present[column.offset :][: len(column)], values, np.nan)


class _Parquet:
    def __init__(self, sources: Sequence[spans.Source], wanted: Sequence[str]) -> None:
        self._sources = sources
        with sources[0].open() as file:
            self.columns, self.numeric = _choose(sources[0].name, pyarrow.parquet.read_schema(file), wanted)

    def pieces(self, size: int | None) -> list[Piece]:
        found = []
        for source in self._sources:
            with source.open() as file:
                groups = pyarrow.parquet.read_metadata(file).num_row_groups
            step = max(1, groups * (size or source.size) // (4 * source.size))
            found += [spans.Span(source, start, min(start + step, groups)) for start in range(0, groups or 1, step)]
        return [Piece(str(number), span) for number, span in enumerate(found)]

    def read(self, piece: Piece) -> Iterator[Columns]:
        try:
            with piece.span.source.open() as file:
                for group in range(piece.span.start, piece.span.end):
                    reader = open_parquet(file)
                    for batch in reader.iter_batches(1 << 18, [group], self.columns, use_threads=False):
                        yield [_numbers(batch[name], name in self.numeric) for name in self.columns]
        except (pa.ArrowException, KeyError) as error:
            raise DumpmillError(f"{piece.span.source.name}: cannot read the Parquet data: {error}.") from None


class _Csv:
    """The first rows decide the delimiter, and which columns are numeric."""

    def __init__(self, source: spans.Source, wanted: Sequence[str]) -> None:
        self._source = source
        with closing(self._rows(spans.whole(source), quoted=True)) as blocks:
            sample = next((block for _, block in blocks if block.strip()), b"")
        sample = (sample[: sample.rfind(b"\n", 0, _SAMPLE_BYTES) + 1] if b'"' not in sample else b"") or sample
        header = sample.decode("utf-8-sig").strip("\r\n").partition("\n")[0]
        if not header:
            raise DumpmillError(f"{source.name}: the file is empty.")
        self._delimiter = max(",\t;", key=lambda mark: len(next(csv.reader(io.StringIO(header, None), delimiter=mark))))
        schema = self._parse(sample + b"\n", None, pyarrow.csv.ConvertOptions()).schema
        self._names = schema.names
        self.columns, self.numeric = _choose(source.name, schema, wanted)

    def pieces(self, size: int | None) -> list[Piece]:
        cut = spans.cut(self._source, size) if size else [spans.whole(self._source)]
        return [Piece(str(number), span) for number, span in enumerate(cut)]

    def read(self, piece: Piece) -> Iterator[Columns]:
        types = {name: pa.float64() if name in self.numeric else pa.binary() for name in self.columns}
        options = pyarrow.csv.ConvertOptions(column_types=types, include_columns=self.columns, strings_can_be_null=True)
        has_header, is_whole = piece.span.start == 0, piece.span == spans.whole(self._source)
        for offset, block in self._rows(piece.span, is_whole):
            if block.isspace() or not block:
                continue
            try:
                table = self._parse(block, None if has_header else self._names, options)
            except pa.ArrowInvalid as error:
                if not is_whole:
                    raise Unaligned from None  # or broken, which reading it as one will tell
                raise BadInput(self._source.name, offset, "the rows that begin", str(error)) from None
            has_header = False
            for batch in table.to_batches():
                yield [_numbers(batch[name], name in self.numeric) for name in self.columns]

    def _parse(self, block: bytes, names: list[str] | None, options: Any) -> Any:
        reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names)
        parsing = pyarrow.csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True)
        return pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, options)

    def _rows(self, span: spans.Span, quoted: bool) -> Any:
        """Blocks of the rows that follow a line feed in the span, with their offsets. Only `quoted` ones span lines."""
        rest, started, offset = b"", span.start == 0, 0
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
                if b'"' in block and block.count(b'"') % 2:
                    if not quoted:
                        raise Unaligned
                    if len(block) < _LONGEST_ROW:  # or the quote is a stray one
                        block, rest = b"", block + rest
                if block:
                    yield offset, block
                    offset = chunk.offset
                if end and not chunk.inside:
                    return
        yield offset, rest
