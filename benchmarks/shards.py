"""The real planner, engine and merge on 20,000 tiny shards, to show that nothing is quadratic."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness import Bench, Figure, ratio
from benchmarks.inputs import skeletons
from benchmarks.inputs.workloads import Config
from benchmarks.replay.costs import count_shards


def figures(bench: Bench) -> Iterator[Figure]:
    many = bench.size(20_000, 1000)
    subjects: dict[str, Callable[[int], Config]] = {
        "Wikipedia": partial(skeletons.wiki, bench, datasets="core"),
        "Wikidata": partial(skeletons.wikidata, bench, products={"subsets": {"humans": {"where": "P31:Q5"}}}),
        "Web archives": lambda count: skeletons.archives(bench, count * 41 // 20),  # no span is under 4,096 bytes
    }
    for name, config in list(subjects.items())[: bench.size(3, 1)]:
        idle = bench.workflow(f"{name}, start-up", config(10), repeats=2)  # the first may have to compile
        few, all_of = (bench.journalled(f"{name}, {count} shards", config(count)) for count in (many // 10, many))
        counts = f"{count_shards(all_of.jobs):,} shards against {count_shards(few.jobs):,}"
        growth = ratio(all_of.usage.beyond(idle).cpu, few.usage.beyond(idle).cpu)
        yield Figure(f"{name}: CPU of {counts}, start-up aside", growth, at_most=11)
        yield Figure(f"{name}: wall time for each of them", 1000 * all_of.usage.wall / count_shards(all_of.jobs), "ms")
