"""Wikipedia dumps to the `core` datasets and to `all`, as nt.gz, in whole `snakemake` runs."""

import math
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.harness import DEMO, Bench, BenchmarkError, Figure, Usage, ratio
from benchmarks.inputs import link_graph
from benchmarks.inputs.wikipedia import samples, write_dump

OPTIONS = {
    "dump": "a large .xml.bz2 dump, in place of the generated one",
    "language": "that dump's language, if it is not en",
}


@dataclass(frozen=True)
class Dump:
    path: Path
    language: str
    shard_mb: float | None = None
    section: dict[str, str] = field(default_factory=lambda: {"datasets": "core"})

    def config(self, engine: str = "local") -> dict[str, Any]:
        wanted = {"languages": [self.language], "dumps": {self.language: str(self.path)}}
        shards = {"shard_mb": self.shard_mb} if self.shard_mb else {}
        return {"engine": engine, "wikipedia": wanted | self.section | {"formats": ["nt.gz"]}} | shards


def figures(bench: Bench) -> Iterator[Figure]:
    small = bench.size(100, 20)
    large = _large_dump(bench)
    # Several shards of next to nothing: every job, pool and Spark session starts, and has no work.
    idle = Dump(bench.generated("en-idle.xml", write_dump, _samples(bench)["en"], 0.5, False), "en", shard_mb=0.1)
    start_up = _run(bench, idle, repeats=bench.size(3, 1))

    yardstick = bench.yardstick("bzip2", large.path)
    whole = _run(bench, large)
    work = whole.beyond(start_up)
    yield Figure(f"CPU against bzip2 -dc, {large.path.name}", whole.cpu / yardstick.cpu, at_most=1.5)

    one_core = _run(bench, large, cores=1).beyond(_run(bench, idle, cores=1, repeats=bench.size(3, 1)))
    yield Figure("Two cores' speed against one's, start-up aside", ratio(one_core.wall, work.wall), at_least=1.8)

    english = _run(bench, _generate(bench, "en", small))
    yield Figure("Peak memory of the largest process", whole.peak_mb, "MB", at_most=1000)
    # A tenth is allowed for what differs between two runs on the same input.
    yield Figure(f"Peak memory against that on {small} MB", whole.peak_mb / english.peak_mb, at_most=1.1)

    for language in sorted(_samples(bench).keys() - {"en"}):
        other = _run(bench, _generate(bench, language, small))
        cost = ratio(other.beyond(start_up).cpu, english.beyond(start_up).cpu)
        yield Figure(f"CPU per MB of {language} against en, start-up aside", cost, at_most=1.6)

    yield Figure(
        "Spark's CPU against local, start-up aside", ratio(_on_spark(bench, large, idle), work.cpu), at_most=1.3
    )
    yield from _waiting_times(bench)
    yield from _all_datasets(bench, idle)
    yield from _large_graph(bench)


def _all_datasets(bench: Bench, idle: Dump) -> Iterator[Figure]:
    folder = bench.corpus / "dbpedia" if bench.corpus else DEMO
    section = {"datasets": "all", "ontology": str(folder / "ontology.xml"), "mappings": str(folder / "mappings")}
    large = _large_dump(bench) if "dump" in bench.given else _generate(bench, "en", bench.size(500, 20))
    yardstick, whole = bench.yardstick("bzip2", large.path), _run(bench, replace(large, section=section))
    yield Figure(f"All datasets: CPU against bzip2 -dc, {large.path.name}", whole.cpu / yardstick.cpu, at_most=6)
    yield Figure("All datasets: peak memory of the largest process", whole.peak_mb, "MB", at_most=1500)

    start_up = _run(bench, replace(idle, section=section))
    costs = {
        language: _run(bench, replace(_generate(bench, language, bench.size(100, 20)), section=section)).beyond(
            start_up
        )
        for language in ("en", "de", "ja")
        if language in _samples(bench)
    }
    for language in sorted(costs.keys() - {"en"}):
        cost = ratio(costs[language].cpu, costs["en"].cpu)
        yield Figure(f"All datasets: CPU per MB of {language} against en, start-up aside", cost, at_most=1.5)


def _large_graph(bench: Bench) -> Iterator[Figure]:
    millions = bench.size(50, 5)
    with bench.scratch() as folder:
        link_graph.stage(folder, millions * 1_000_000)
        command = [sys.executable, "-m", link_graph.__name__, str(folder)]
        usage = bench.run(f"post-processing {millions} million links", command, Path(__file__).parent.parent)
    redirects = millions // link_graph.LINKS_PER_REDIRECT
    title = f"Peak memory to resolve {redirects} million redirects in {millions} million links"
    yield Figure(title, usage.peak_mb, "MB", at_most=4000)


def _on_spark(bench: Bench, large: Dump, idle: Dump) -> float:
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        bench.say("Spark is left out, because there is no Java")
        return math.nan
    return _run(bench, large, "spark").beyond(_run(bench, idle, "spark")).cpu


def _waiting_times(bench: Bench) -> Iterator[Figure]:
    dump = Dump(_generate(bench, "en", 5).path, "en")
    yield Figure("Wall time for a 5 MB dump", _run(bench, dump).wall, "s", at_most=8)
    dry_run = bench.workflow("dry run", dump.config(), "--dry-run", repeats=3)
    extra = dry_run.beyond(bench.empty_dry_run(repeats=3))
    yield Figure("A dry run beyond an empty Snakefile's", extra.wall, "s", at_most=1)


def _run(bench: Bench, dump: Dump, engine: str = "local", cores: int = 2, repeats: int = 1) -> Usage:
    title = f"{dump.path.name}, {dump.section['datasets']}, {engine}, --cores {cores}"
    return bench.workflow(title, dump.config(engine), cores=cores, repeats=repeats)


def _large_dump(bench: Bench) -> Dump:
    if "dump" in bench.given:
        return Dump(Path(bench.given["dump"]).expanduser().resolve(strict=True), bench.given.get("language", "en"))
    return _generate(bench, "en", bench.size(1000, 100))


def _generate(bench: Bench, language: str, megabytes: int) -> Dump:
    sources = _samples(bench)[language]
    kind = "" if bench.corpus else "demo-"
    path = bench.generated(f"{kind}{language}-{megabytes}MB.xml.bz2", write_dump, sources, megabytes)
    return Dump(path, language, shard_mb=bench.size(None, 10))


def _samples(bench: Bench) -> dict[str, list[Path]]:
    found = samples(bench.corpus)
    if "en" not in found:
        raise BenchmarkError(f"DUMPMILL_CORPUS names {bench.corpus}, which has no wikipedia/dumps/en-*.xml.bz2.")
    return found
