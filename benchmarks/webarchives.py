"""Web archives to MIME profiles, in whole `snakemake` runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import DEMO, Bench, Figure, Usage, ratio
from benchmarks.inputs.webarchives import SAMPLES, write_copies, write_tiny_records
from dumpmill.webarchives.detection.sources import pinned_release

OPTIONS = {"archive": "a large .warc.gz or .arc.gz file, in place of the generated WARC"}

_SMALL = DEMO / "crawl.warc.gz"


def figures(bench: Bench) -> Iterator[Figure]:
    megabytes, repeats = bench.size(2000, 200), bench.size(3, 2)
    given = bench.given.get("archive")
    warc = Path(given).expanduser().resolve(strict=True) if given else _copies(bench, "warc", megabytes)
    start_up = _run(bench, _SMALL, repeats=repeats)

    whole = _run(bench, warc)
    yield Figure(f"CPU against gzip -dc, {warc.name}", whole.cpu / bench.yardstick("gzip", warc).cpu, at_most=1.1)
    yield Figure("Throughput on two cores", warc.stat().st_size / 1e9 / (whole.wall / 60), "GB/min")
    one_core = _run(bench, warc, cores=1).beyond(_run(bench, _SMALL, cores=1, repeats=repeats))
    gain = ratio(one_core.wall, whole.beyond(start_up).wall)
    yield Figure("Two cores' speed against one's, start-up aside", gain, at_least=1.8)
    yield Figure("Peak memory of the largest process", whole.peak_mb, "MB", at_most=500)

    others = [bench.generated("tiny-records.warc.gz", write_tiny_records, bench.size(60, 20))]
    if bench.corpus:
        arc = _copies(bench, "arc", megabytes)
        cost = _run(bench, arc).cpu / bench.yardstick("gzip", arc).cpu
        yield Figure(f"CPU against gzip -dc, {arc.name}", cost, at_most=1.1)
        others.append(_copies(bench, "formats", bench.size(500, 200)))
    for path in others:
        cost = ratio(_run(bench, path).beyond(start_up).cpu, bench.yardstick("gzip", path).cpu)
        yield Figure(f"CPU against gzip -dc, {path.name}, start-up aside", cost)
    yield _dry_run(bench, bench.size(200_000, 5_000))


def _dry_run(bench: Bench, count: int) -> Figure:
    with bench.scratch() as folder:
        for number in range(count):
            (folder / f"{number}.warc.gz").symlink_to(_SMALL)
        usage = bench.workflow(f"dry run of {count:,} files", _config(bench, folder), "--dry-run")
    return Figure(f"A dry run of {count:,} files", usage.wall, "s", at_most=60)


def _run(bench: Bench, path: Path, cores: int = 2, repeats: int = 1) -> Usage:
    return bench.workflow(f"{path.name}, --cores {cores}", _config(bench, path), cores=cores, repeats=repeats)


def _config(bench: Bench, path: Path) -> dict[str, Any]:
    if bench.corpus:
        registry = bench.corpus / "webarchives/tika-mimetypes.xml"
    else:
        registry = bench.generated("tika-mimetypes.xml", _write_registry, bench.folder / "registry")
    return {"webarchives": {"registry": str(registry), "collections": {"crawl": str(path)}}}


def _write_registry(path: Path, downloads: Path) -> None:
    path.write_bytes(pinned_release(downloads, ["package-index"]).content)


def _copies(bench: Bench, kind: str, megabytes: int) -> Path:
    sources = [bench.corpus / "webarchives/files" / name for name in SAMPLES[kind]] if bench.corpus else [_SMALL]
    name = f"{kind if bench.corpus else 'demo'}-{megabytes}MB.{'arc' if kind == 'arc' else 'warc'}.gz"
    return bench.generated(name, write_copies, sources, megabytes if bench.corpus else megabytes // 20)
