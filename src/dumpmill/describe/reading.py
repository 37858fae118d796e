"""Opening a file or folder as a table, and reading Parquet."""

import csv
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.describe.csv_table import CsvTable
from dumpmill.describe.table import Columns, Piece, Table, choose, numbers_of
from dumpmill.errors import DumpmillError
from dumpmill.parquet import open_parquet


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
            return _Parquet(sources, wanted) if file.read(4) == b"PAR1" else CsvTable(sources[0], wanted)
    except (pa.ArrowException, UnicodeDecodeError, csv.Error) as error:
        raise DumpmillError(f"{location}: cannot read the file as Parquet, or as CSV in UTF-8: {error}.") from None


class _Parquet:
    def __init__(self, sources: Sequence[spans.Source], wanted: Sequence[str]) -> None:
        self._sources = sources
        with sources[0].open() as file:
            self.columns, self.numeric = choose(sources[0].name, pyarrow.parquet.read_schema(file), wanted)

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
                        yield [numbers_of(batch[name], name in self.numeric) for name in self.columns]
        except (pa.ArrowException, KeyError) as error:
            raise DumpmillError(f"{piece.span.source.name}: cannot read the Parquet data: {error}.") from None
