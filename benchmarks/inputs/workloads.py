"""The usual input of each subject at any size, and the configuration that processes it."""

from pathlib import Path
from typing import Any

from benchmarks.harness import DEMO, Bench, BenchmarkError
from benchmarks.inputs import webarchives, wikidata, wikipedia
from dumpmill.webarchives.detection.sources import pinned_release

Config = dict[str, Any]


def wiki_samples(bench: Bench) -> dict[str, list[Path]]:
    found = wikipedia.samples(bench.corpus)
    if "en" not in found:
        raise BenchmarkError(f"DUMPMILL_CORPUS names {bench.corpus}, which has no wikipedia/dumps/en-*.xml.bz2.")
    return found


def wiki_dump(bench: Bench, megabytes: float, language: str = "en") -> Path:
    name = f"{'' if bench.corpus else 'demo-'}{language}-{megabytes}MB.xml.bz2"
    return bench.generated(name, wikipedia.write_dump, wiki_samples(bench)[language], megabytes)


def wiki_config(bench: Bench, dumps: dict[str, Path], datasets: str = "core") -> Config:
    folder = bench.corpus / "dbpedia" if bench.corpus else DEMO
    mapping = {"ontology": str(folder / "ontology.xml"), "mappings": str(folder / "mappings")}
    section = {"languages": list(dumps), "dumps": {code: str(path) for code, path in dumps.items()}}
    return {"wikipedia": section | {"datasets": datasets, "formats": ["nt.gz"]} | mapping}


def wikidata_dump(bench: Bench, megabytes: float) -> Path:
    sample = bench.corpus / "wikidata/dumps/opentapioca-stream.json.bz2" if bench.corpus else DEMO / "wikidata.json"
    return bench.generated("wikidata.json.gz", wikidata.write_dump, [sample], megabytes)


def archive(bench: Bench, megabytes: float, kind: str = "warc") -> Path:
    """The demo's records are so small that a twentieth of the bytes takes as long."""
    if not bench.corpus:
        return bench.generated("demo.warc.gz", webarchives.write_copies, [DEMO / "crawl.warc.gz"], megabytes / 20)
    sources = [bench.corpus / "webarchives/files" / name for name in webarchives.SAMPLES[kind]]
    name = f"{kind}-{megabytes}MB.{'arc' if kind == 'arc' else 'warc'}.gz"
    return bench.generated(name, webarchives.write_copies, sources, megabytes)


def archive_config(bench: Bench, path: Path) -> Config:
    return {"webarchives": {"registry": str(registry(bench)), "collections": {"crawl": str(path)}}}


def registry(bench: Bench) -> Path:
    if bench.corpus:
        return bench.corpus / "webarchives/tika-mimetypes.xml"
    return bench.generated("tika-mimetypes.xml", _write_registry, bench.folder / "registry")


def _write_registry(path: Path, downloads: Path) -> None:
    path.write_bytes(pinned_release(downloads, ["package-index"]).content)
