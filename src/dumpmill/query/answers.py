"""Writes an answer in the format that was asked for, while it is being computed."""

import codecs
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Protocol

from pyoxigraph import BlankNode, NamedNode, QueryBoolean, QueryResultsFormat, QuerySolutions, QueryTriples, RdfFormat
from pyoxigraph import Literal as Value

from dumpmill.query.cells import delimited_lines
from dumpmill.query.table import Rows, table_lines
from dumpmill.rdf.prefixes import Shortener
from dumpmill.terminal import visible

if TYPE_CHECKING:
    from dumpmill.query.sparql import Answer

Format = Literal["table", "csv", "tsv", "json", "nt"]

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_WITH_VALUE = (NamedNode, Value)
_BATCH_ROWS = 500


class Output(Protocol):
    def write(self, data: bytes, /) -> int: ...

    def flush(self) -> None: ...


class Terminal:
    """Shows control characters, which a terminal would obey."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def write(self, data: bytes, /) -> int:
        self._file.write(visible(self._decoder.decode(data)).encode())
        self.flush()
        return len(data)

    def flush(self) -> None:
        self._file.flush()


def write_sparql(answer: "Answer", form: Format, prefixes: Mapping[str, str], output: Output) -> None:
    """JSON is the W3C's format for results, or JSON-LD for a graph."""
    file: Any = output
    if isinstance(answer, QueryTriples) and form in ("nt", "json"):
        answer.serialize(file, RdfFormat.N_TRIPLES if form == "nt" else RdfFormat.JSON_LD)
    elif not isinstance(answer, QueryTriples) and form == "json":
        answer.serialize(file, QueryResultsFormat.JSON)
    elif isinstance(answer, QueryBoolean) and form == "table":
        output.write(b"true\n" if answer else b"false\n")
    elif form == "table":
        _write_all(table_lines(*_rows(answer, _as_shown(Shortener(prefixes)))), output)
    else:
        names, batches = _rows(answer, _as_value)
        _write_all((delimited_lines(rows, _SEPARATORS[form]) for rows in chain([[names]], batches)), output)
    if form == "json":
        output.write(b"\n")


def write_sql(reader: Any, form: Format, output: Output) -> None:
    """`reader` yields Arrow batches, all of text unless the format is JSON, which is an array of objects."""
    from dumpmill.query.batches import delimited_batch, json_objects  # slow to import, and SPARQL has no use for it

    names = reader.schema.names
    if form == "json":
        before = b"[\n"
        for batch in filter(len, reader):
            output.write(before + json_objects(batch, b",\n")[:-2])
            before = b",\n"
        output.write(b"[]\n" if before == b"[\n" else b"\n]\n")
    elif form == "table":
        columns = ([[cell or "" for cell in column.to_pylist()] for column in batch.columns] for batch in reader)
        _write_all(table_lines(names, (list(zip(*batch, strict=True)) for batch in columns)), output)
    else:
        output.write(delimited_lines([names], _SEPARATORS[form]))
        _write_all((delimited_batch(batch, _SEPARATORS[form]) for batch in reader), output)


def _write_all(pieces: Iterator[bytes], output: Output) -> None:
    for piece in pieces:
        output.write(piece)


def _rows(answer: "Answer", as_cell: Callable[[Any], str]) -> tuple[list[str], Iterator[Rows]]:
    if isinstance(answer, QueryBoolean):
        return ["answer"], iter([[["true" if answer else "false"]]])
    names = ["subject", "predicate", "object"]
    if isinstance(answer, QuerySolutions):
        names = [variable.value for variable in answer.variables]
    rows = (list(map(as_cell, row)) for row in answer)
    return names, iter(lambda: list(islice(rows, _BATCH_ROWS)), [])


def _as_value(term: Any) -> str:
    """As in the W3C's CSV: without brackets, language or datatype."""
    if isinstance(term, _WITH_VALUE):
        return term.value
    return "" if term is None else str(term) if isinstance(term, BlankNode) else f"<<( {term} )>>"


def _as_shown(shorten: Shortener) -> Callable[[Any], str]:
    def as_shown(term: Any) -> str:
        if isinstance(term, NamedNode):
            return shorten(term.value)
        return f'"{term.value}"@{term.language}' if isinstance(term, Value) and term.language else _as_value(term)

    return as_shown
