"""Measured task times and serial steps, replayed for whole dumps on 8 to 1,024 cores. None of that is a measurement."""

import json
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from subprocess import check_output

from benchmarks.harness import Bench, Figure, Run, Table
from benchmarks.harness.plots import draw_lines, plot
from benchmarks.inputs import skeletons, workloads
from benchmarks.inputs.workloads import Config
from benchmarks.replay import pool
from benchmarks.replay.costs import Pool, Step, steps_of
from benchmarks.replay.schedule import Overheads, replay
from dumpmill.webarchives.shards import MOST_SHARDS

OPTIONS = {"disk": "the GB a second that your storage reads and writes, if not 3"}

CORES = (8, 16, 32, 64, 128, 256, 512, 1024)
ENGLISH_MB = 110_000
# A power law from English down, which gives about 490 GB of XML for 340 wikis.
WIKIPEDIAS_MB = [ENGLISH_MB / rank**1.15 for rank in range(1, 341)]
WIKIDATA_MB = 1_600_000
ARCHIVES_MB = 100_000_000
EFFICIENT = 0.7
_WIKIDATA_PRODUCTS = {"subsets": {"humans": {"where": "P31:Q5"}}, "rdf": ["truthy"], "tables": True}


@dataclass(frozen=True)
class Workload:
    """A sample's runs."""

    steps: list[Step]
    run: Run
    megabytes: float
    stored_bytes: int


@dataclass(frozen=True)
class Projection:
    name: str
    workload: Workload
    megabytes: Sequence[float]
    """Of each input."""

    @property
    def scales(self) -> list[float]:
        return [each / self.workload.megabytes for each in self.megabytes]

    @property
    def input_bytes(self) -> float:
        return self.workload.stored_bytes * sum(self.scales)

    @property
    def written_bytes(self) -> float:
        return sum(job.usage.written_bytes for job in self.workload.run.jobs if job.passes) * sum(self.scales)

    @property
    def traffic_bytes(self) -> float:
        """All that is read and written, as if no cache helped."""
        passes = (each.usage for job in self.workload.run.jobs for each in job.passes)
        return sum(usage.read_bytes + usage.written_bytes for usage in passes) * sum(self.scales)

    def seconds(self, cores: int, overheads: Overheads) -> float:
        return replay(self.workload.steps, self.scales, cores, overheads)

    def memory_bytes(self, cores: int) -> float:
        return max(step.memory_bytes(max(self.scales), cores) for step in self.workload.steps)


def figures(bench: Bench) -> Iterator[Figure | Table]:
    size, shards = bench.size(500, 40), bench.size(2000, 200)
    dump = workloads.wiki_dump(bench, size)

    def workload(
        title: str, sample: Config, skeleton: Config, megabytes: float, stored: int, most_shards: float = math.inf
    ) -> Workload:
        run = bench.journalled(title, sample | bench.size({}, {"shard_mb": 10}))
        steps = steps_of(run.jobs, bench.journalled(f"{title}, skeleton", skeleton).jobs, most_shards)
        return Workload(steps, run, megabytes, stored)

    def wiki(datasets: str) -> Workload:
        config = workloads.wiki_config(bench, {"en": dump}, datasets)
        return workload(datasets, config, skeletons.wiki(bench, shards, datasets), size, dump.stat().st_size)

    core = wiki("core")
    overheads = _overheads(bench, core.run)
    projections = [Projection("English, core", core, [ENGLISH_MB])]
    if not bench.quick:
        everything = wiki("all")
        entities, crawl = workloads.wikidata_dump(bench, 2000), workloads.archive(bench, 2000)
        skeleton = skeletons.wikidata(bench, shards, _WIKIDATA_PRODUCTS)
        bench.workflow("compiling", skeletons.wikidata(bench, 10, _WIKIDATA_PRODUCTS))
        config = {"wikidata": {"dump": str(entities), **_WIKIDATA_PRODUCTS}}
        wikidata = workload("Wikidata", config, skeleton, 2000, entities.stat().st_size)
        config, stored = workloads.archive_config(bench, crawl), crawl.stat().st_size
        archives = workload("archives", config, skeletons.archives(bench, shards), stored / 1e6, stored, MOST_SHARDS)
        projections += [
            Projection("English, all", everything, [ENGLISH_MB]),
            Projection("All Wikipedias, all", everything, WIKIPEDIAS_MB),
            Projection("Wikidata", wikidata, [WIKIDATA_MB]),
            Projection("100 TB of WARC", archives, [ARCHIVES_MB]),
        ]
    times = {each.name: {cores: each.seconds(cores, overheads) for cores in (1, *CORES)} for each in projections}
    yield Table(
        ("Projected time with no limit from the disk, on cores:", *(f"{cores:,}" for cores in CORES)),
        [(name, *(_duration(seconds[cores]) for cores in CORES)) for name, seconds in times.items()],
    )
    disk = float(bench.given.get("disk", 3)) * 1e9
    yield Table(
        ("Projected", "Memory without queries, 8 cores", "256 cores", "Input", "Written", "Saturates first"),
        [(each.name, *_sizes(each), _first_limit(each, times[each.name], overheads, disk)) for each in projections],
    )
    _plot_efficiency(bench, times)
    for name in [name for name in times if name.startswith("English")]:
        yield Figure(
            f"{name}: projected efficiency on 256 cores", 100 * _efficiency(times[name], 256), "%", at_least=70
        )

    larger = workloads.wiki_config(bench, {"en": workloads.wiki_dump(bench, 2 * size)})
    measured = bench.workflow("twice the sample", larger | bench.size({}, {"shard_mb": 10})).wall
    foreseen = Projection("", core, [2 * size]).seconds(2, overheads)
    yield Figure(f"The replay's time for {2 * size:,} MB on two cores against a real run's", foreseen / measured)
    yield Figure("Snakemake's CPU for each job, which the replay takes as serial", 1000 * overheads.per_job, "ms")


def _overheads(bench: Bench, one_wiki: Run) -> Overheads:
    many = bench.journalled("many small wikis", skeletons.wikis(bench, bench.size(8, 3)))
    own_cpu = [run.usage.cpu - sum(job.usage.cpu_seconds for job in run.jobs) for run in (one_wiki, many)]
    per_job = max(0, own_cpu[1] - own_cpu[0]) / (len(many.jobs) - len(one_wiki.jobs))
    start_up = max(0, own_cpu[0] - per_job * len(one_wiki.jobs))
    overheads = Overheads(start_up, per_job, Pool(**json.loads(check_output([sys.executable, pool.__file__]))))
    bench.say(str(overheads))
    return overheads


def _efficiency(seconds: dict[int, float], cores: int) -> float:
    return seconds[1] / seconds[cores] / cores


def _first_limit(projection: Projection, seconds: dict[int, float], overheads: Overheads, disk: float) -> str:
    for cores in CORES:
        if projection.traffic_bytes / seconds[cores] > disk:
            return f"a disk of {disk / 1e9:g} GB/s, at {cores:,} cores"
        if _efficiency(seconds, cores) < EFFICIENT:
            without = {
                "Snakemake's own work": replace(overheads, start_up=0, per_job=0),
                "starting and feeding workers": replace(overheads, pool=Pool()),
            }
            losses = {name: seconds[cores] - projection.seconds(cores, less) for name, less in without.items()}
            losses["the jobs' serial work and last shards"] = seconds[cores] - seconds[1] / cores - sum(losses.values())
            return f"{max(losses, key=losses.__getitem__)}, at {cores:,} cores"
    return "nothing"


def _plot_efficiency(bench: Bench, times: dict[str, dict[int, float]]) -> None:
    lines = {name: [(cores, 100 * _efficiency(each, cores)) for cores in CORES] for name, each in times.items()}
    with plot(bench.results / "projection-efficiency.svg", "Projected efficiency, with no limit from the disk") as axes:
        axes[0].set_xscale("log", base=2)
        axes[0].set_xticks(CORES, map(str, CORES))
        draw_lines(axes[0], "Cores", "Per cent of a perfect speed-up", lines)


def _sizes(projection: Projection) -> list[str]:
    counts = (*map(projection.memory_bytes, (8, 256)), projection.input_bytes, projection.written_bytes)
    return [
        f"{count / 1e12:,.1f} TB" if count >= 1e12 else f"{count / 1e9:.{int(count < 1e10)}f} GB" for count in counts
    ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.{int(seconds < 600)}f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
