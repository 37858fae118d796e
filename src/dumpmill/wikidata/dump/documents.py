"""Reading a whole file in turn, whether it has an entity on each line or is one JSON document."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson

from dumpmill.compression import spans
from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.errors import BadInput
from dumpmill.wikidata.dump.head import head_of, is_document
from dumpmill.wikidata.dump.lines import Run, cut_runs
from dumpmill.wikidata.dump.reading import Reading

MAX_DOCUMENT_BYTES = 300_000_000  # it is held in memory, at several times its size

_RUN_BYTES = 1_000_000  # a preview should not wait for more
_SPACE = re.compile(r"\s*")


def read_whole(source: spans.Source, reading: Reading, limit: int | None = None) -> Iterator[Run]:
    """The file's runs in order, up to so many lines."""
    reader, document = spans.SpanReader(spans.whole(source)), is_document(head_of(source))
    with closing(reader.chunks()) as chunks:
        for run in cut_runs(_as_lines(source.name, chunks) if document else chunks, True, reading, _RUN_BYTES):
            yield run.only(slice(limit))
            if limit is not None and (limit := limit - len(run)) <= 0:
                return
    for damage in spans.check_tallies([reader.tally()]):
        reading.report(damage.offset, damage.what, damage.cause)
    reading.check_end(source.size)
    reading.crc32 = spans.checksum([reader.tally()])[1]


def _as_lines(name: str, chunks: Iterator[Chunk | Damage]) -> Iterator[Chunk]:
    content = bytearray()
    for chunk in chunks:
        if isinstance(chunk, Damage):
            raise BadInput(name, chunk.offset, chunk.what, chunk.cause)
        content += chunk.data
        if len(content) > MAX_DOCUMENT_BYTES:
            cause = f"a file of over {MAX_DOCUMENT_BYTES // 10**6} MB needs each entity on a line of its own"
            raise BadInput(name, chunk.offset, "the document", cause)
    try:
        text, at = content.decode("utf-8-sig"), 0
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            document, at = json.JSONDecoder().raw_decode(text, at)
            yield from (Chunk(0, orjson.dumps(entity) + b"\n") for entity in _entities_in(name, document))
    except UnicodeDecodeError as error:
        raise BadInput(name, error.start, "the document", "it is not UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON ({error.msg.removesuffix(' at')}, in line {error.lineno:,})"
        raise BadInput(name, len(text[: error.pos].encode()), "the document", cause) from None
    except (RecursionError, orjson.JSONEncodeError) as error:
        raise BadInput(name, 0, "the document", f"it is not valid JSON ({error})") from None


def _entities_in(name: str, document: Any) -> list[Any]:
    if isinstance(document, dict) and document.keys() & {"error", "errors"}:
        raise BadInput(name, 0, "the document", "it is an error message of the API's, with no entities")
    found = document.get("entities", [document]) if isinstance(document, dict) else document
    entities = found.values() if isinstance(found, dict) else found if isinstance(found, list) else [found]
    return [entity for entity in entities if not (isinstance(entity, dict) and "missing" in entity)]
