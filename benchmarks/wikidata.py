"""Wikidata's subsets, RDF and tables in whole `snakemake` runs, SQL on skewed tables, and `describe`."""

import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from benchmarks.harness import DEMO, Bench, Figure, Usage, ratio
from benchmarks.inputs.wikidata import write_counts, write_dump, write_labels, write_statements
from dumpmill.engine import Settings, open_engine

OPTIONS = {
    "dump": "a large .json.gz dump, in place of the generated one",
    "part": "only dump, skew or describe",
}

HUMANS = {"subsets": {"humans": {"where": "P31:Q5"}}}
TEN = (
    "P31:Q5",
    "P31:Q13442814",
    "P31:Q515",
    "P31:Q16521",
    "P31:Q11424",
    "P31:Q23397",
    "P106:Q82955",
    "P17:Q30",
    "P31:Q4167410",
    "P21:Q6581072 & P18",
)
PRODUCTS: dict[str, tuple[dict[str, Any], float]] = {
    "truthy RDF": ({"rdf": ["truthy"]}, 1.5),
    "the seven tables": ({"tables": True}, 2.5),
    "full RDF": ({"rdf": ["full"]}, 4),
}
QUERIES = {
    "join": """SELECT statements.entity, property, labels.value FROM statements
        JOIN labels ON labels.entity = statements.value_entity""",
    "regrouping by entity": """SELECT entity, list({'property': property, 'value': value_entity}) AS claims
        FROM statements GROUP BY entity""",
    "regrouping by value": """SELECT value_entity, list({'property': property, 'entity': entity}) AS uses
        FROM statements GROUP BY value_entity""",
}
SKEWS = {"value": "half on one value", "entity": "half in a thousandth of the entities"}


def figures(bench: Bench) -> Iterator[Figure]:
    for name, part in {"dump": _dump, "skew": _skew, "describe": _describe}.items():
        if bench.given.get("part", name) == name:
            yield from part(bench)


def _dump(bench: Bench) -> Iterator[Figure]:
    real = bench.corpus and bench.corpus / "wikidata/dumps/opentapioca-stream.json.bz2"
    given, samples = bench.given.get("dump"), [real or DEMO / "wikidata.json"]
    dump = (
        Path(given).absolute()
        if given
        else bench.generated("wikidata.json.gz", write_dump, samples, bench.size(4000, 200))
    )

    def run(title: str, section: dict[str, Any], path: Path = dump, cores: int = 2, **top: Any) -> Usage:
        return bench.workflow(title, {"wikidata": {"dump": str(path), **section}, **top}, cores=cores)

    def idle(cores: int) -> Usage:
        """Every job and pool starts, and has next to no work."""
        return run("start-up", PRODUCTS["full RDF"][0], DEMO / "wikidata.json", cores, shard_mb=0.004)

    run("compiling", HUMANS | {"rdf": ["full"]}, DEMO / "wikidata.json")
    yardstick, one = bench.yardstick("gzip", dump), run("one subset", HUMANS)
    yield Figure("CPU of the subset P31:Q5 against gzip -dc", one.cpu / yardstick.cpu, at_most=0.7)
    ten = run("ten subsets", {"subsets": {f"s{number}": {"where": where} for number, where in enumerate(TEN)}})
    yield Figure("CPU of ten subsets against one", ten.cpu / one.cpu, at_most=2)
    runs = {}
    for name, (section, goal) in PRODUCTS.items():
        runs[name] = run(name, section)
        yield Figure(f"CPU of {name} against gzip -dc", runs[name].cpu / yardstick.cpu, at_most=goal)
    yield Figure("Peak memory of the largest process", max(each.peak_mb for each in runs.values()), "MB", at_most=1000)
    alone = run("full RDF on one core", PRODUCTS["full RDF"][0], cores=1).beyond(idle(1))
    speed = ratio(alone.wall, runs["full RDF"].beyond(idle(2)).wall)
    yield Figure("Two cores' speed against one's, start-up aside", speed, at_least=1.8)


def _skew(bench: Bench) -> Iterator[Figure]:
    rows, parts = bench.size(4_000_000, 500_000), 8
    labels = [str(bench.generated("labels.parquet", write_labels, rows // 10))]
    tables = {
        skew: [
            str(bench.generated("statements.parquet", write_statements, rows, part, parts, skew))
            for part in range(parts)
        ]
        for skew in ("even", *SKEWS)
    }
    engines: list[Literal["local", "spark"]] = ["local", "spark"] if shutil.which("java") else ["local"]
    for name in engines:
        with bench.scratch() as folder, closing(open_engine(Settings(2, 5000, engine=name))) as engine:
            for title, query in QUERIES.items():
                seconds = dict.fromkeys(tables, math.inf)
                for skew in [*tables] * 2:
                    started = time.monotonic()
                    engine.sql(query, {"statements": tables[skew], "labels": labels}, f"{folder}/result")
                    seconds[skew] = min(seconds[skew], time.monotonic() - started)
                bench.say(f"{title}, {name}: {', '.join(f'{skew} {taken:.2f} s' for skew, taken in seconds.items())}")
                for skew, words in SKEWS.items():
                    yield Figure(
                        f"Time of a {title} with {words}, {name}", seconds[skew] / seconds["even"], at_most=1.3
                    )


def _describe(bench: Bench) -> Iterator[Figure]:
    path = bench.generated("counts.csv", write_counts, bench.size(63_500_000, 3_000_000))
    ours = bench.run("describe", [sys.executable, "-m", "dumpmill.cli", "describe", path, "--cores", "2"], repeats=2)
    theirs = bench.run(
        "pandas", [sys.executable, "-c", "import pandas, sys; pandas.read_csv(sys.argv[1]).describe()", path]
    )
    yield Figure("Speed of describe against pandas", theirs.wall / ours.wall, at_least=4.3)
