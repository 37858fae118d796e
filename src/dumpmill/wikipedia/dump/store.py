"""The page store as a whole: its shards, its header, and the checks that span shards."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from dumpmill import storage
from dumpmill.compression.spans import check_tallies, checksum
from dumpmill.engine import Record, read_manifests
from dumpmill.errors import BadInput, DumpmillError
from dumpmill.parquet import open_parquet
from dumpmill.wikipedia.dump.duplicates import Part, superseded_rows
from dumpmill.wikipedia.dump.header import Header
from dumpmill.wikipedia.dump.page import Page

_BATCH_PAGES = 64  # few enough that they and their views stay in the processor's cache
_new_page = partial(tuple.__new__, Page)  # twice as fast as calling the class


@dataclass(frozen=True)
class StoreShard:
    name: str
    size: int  # bytes of XML
    path: str
    superseded: Sequence[int] = ()  # rows whose page is newer in another row; SQL on `path` sees them too


@dataclass(frozen=True)
class PageStore:
    header: Header
    shards: list[StoreShard]  # in dump order; none for a dump without pages
    errors: list[list[str | int]]  # rows of errors.tsv
    pages: int
    sources: list[dict[str, str | int]]  # per file: name, size, xml_bytes, xml_crc32
    newest_edit: str  # a timestamp, or "" if there is none


def open_store(manifests: Sequence[Path]) -> PageStore:
    """Open what the slices of a split have written, given their manifests in order."""
    manifest = read_manifests(manifests)
    records, summary = manifest.records, manifest.summary
    errors = list_errors(records, summary)
    parts = [Part(**part) for record in records for part in record.result["parts"]]
    paths = [f"{manifest.folder}/{part.name}.parquet" for part in parts]
    superseded = superseded_rows(parts, paths)
    shards = [
        StoreShard(part.name, part.size, path, rows) for part, path, rows in zip(parts, paths, superseded, strict=True)
    ]
    pages = sum(part.pages for part in parts) - sum(map(len, superseded))
    sources: list[dict[str, Any]] = []
    for file, results in _by_file(records, summary):
        length, crc = checksum([result["tally"] for result in results])
        sources.append(file | {"xml_bytes": length, "xml_crc32": f"{crc:08x}"})
    newest = max((part.newest for part in parts), default="")
    return PageStore(_header(**summary["header"]), shards, errors, pages, sources, newest)


def list_errors(records: Sequence[Record], summary: dict[str, Any]) -> list[list[str | int]]:
    """All that was skipped. Raises what only the shards together show, unless that is to be skipped too."""
    errors: list[list[str | int]] = list(summary["unreadable"])
    for file, results in _by_file(records, summary):
        _refuse_missing_history(file["name"], results)
        rows = [row for result in results for row in result["errors"]]
        for damage in check_tallies([result["tally"] for result in results]):
            error = BadInput(file["name"], damage.offset, damage.what, damage.cause)
            if not summary["skip_errors"]:
                raise error
            rows.append(error.row)
        errors += sorted(rows)
    return errors


def read_pages(shard: StoreShard, namespaces: Collection[int] | None, text: bool) -> Iterator[list[Page]]:
    """A shard's pages in these namespaces or all, in dump order, a few at a time."""
    columns = list(Page._fields if text else Page._fields[:-1])
    superseded = frozenset(shard.superseded)
    with storage.open_read(shard.path) as file:
        parquet = open_parquet(file)
        end = 0
        for group in range(parquet.num_row_groups):
            found = parquet.read_row_group(group, ["namespace"], use_threads=False).column(0).to_pylist()
            start, end = end, end + len(found)
            wanted = frozenset(found if namespaces is None else namespaces)
            keep = [namespace in wanted and row not in superseded for row, namespace in enumerate(found, start)]
            if not any(keep):
                continue
            table = parquet.read_row_group(group, columns, use_threads=False)
            for first in range(0, len(keep), _BATCH_PAGES):
                kept = keep[first : first + _BATCH_PAGES]
                values = [column.to_pylist() for column in table.slice(first, _BATCH_PAGES).columns]
                if not text:
                    values.append([""] * len(kept))
                yield list(map(_new_page, compress(zip(*values, strict=True), kept)))


def _refuse_missing_history(name: str, results: Sequence[dict[str, Any]]) -> None:
    """With current revisions alone, `as_of` would lose every page that was edited since."""
    if any(result["left_out"] for result in results) and not any(result["has_history"] for result in results):
        raise DumpmillError(
            f"{name}: the file has only one revision of each page, "
            "and wikipedia.as_of needs them all; use pages-meta-history."
        )


def _by_file(records: Sequence[Record], summary: dict[str, Any]) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    files: list[tuple[dict[str, Any], list[dict[str, Any]]]] = [(file, []) for file in summary["files"]]
    for record in records:
        files[record.result["file"]][1].append(record.result)
    return files


def _header(namespaces: dict[str, str], case_sensitive: list[int], **names: str) -> Header:
    by_id = {int(key): name for key, name in namespaces.items()}
    return Header(namespaces=by_id, case_sensitive=frozenset(case_sensitive), **names)
