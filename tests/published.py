"""Folders of results that are written directly, for tests of what reads them."""

import bz2
import gzip
import json
from pathlib import Path

from dumpmill.rdf.terms import literal
from dumpmill.tsv import write_tsv

LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def labels(*texts):
    return [f"<http://dbpedia.org/resource/R{n}> {LABEL} {literal(text, 'en')}" for n, text in enumerate(texts)]


def write_language(results, code, datasets, formats=("nt.gz",), **source):
    """`datasets` has each one's triples, without their dots."""
    folder = results / "wikipedia" / code
    folder.mkdir(parents=True, exist_ok=True)
    for name, triples in datasets.items():
        for suffix in formats:
            graph = " <http://en.wikipedia.org/wiki/R?oldid=1&ns=0>" if suffix.startswith(("nq", "tql")) else ""
            pack = {".gz": lambda data: gzip.compress(data, mtime=0), ".bz2": bz2.compress}
            path = folder / f"{name}.{suffix}"
            path.unlink(missing_ok=True)
            content = "".join(f"{triple}{graph} .\n" for triple in triples).encode()
            path.write_bytes(pack.get(Path(path).suffix, bytes)(content))
    usual = {"database": f"{code}wiki", "dumps": [{"name": f"{code}wiki-20260101.xml", "size": 7}]}
    (folder / "source.json").write_text(json.dumps(usual | source))
    write_tsv(folder / "statistics.tsv", ("dataset", "triples"), [(name, len(each)) for name, each in datasets.items()])
    return folder
