"""What a rerun repeats after a kill, and how long a small language waits behind a large one on Spark."""

import csv
import json
import math
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, BenchmarkError, Figure
from benchmarks.harness.bench import SNAKEMAKE
from benchmarks.inputs.wikipedia import samples, write_dump
from dumpmill.cli.workflow import workflow_folder
from dumpmill.engine.spark.standalone import Standalone

_SPLIT = "work/wikipedia/en/split"
OPTIONS = {"dump": "a large .xml.bz2 dump of English Wikipedia, in place of the generated one"}


def figures(bench: Bench) -> Iterator[Figure]:
    given = bench.given.get("dump")
    large = Path(given).expanduser().resolve(strict=True) if given else _dump(bench, bench.size(1000, 100))
    yield from _rerun(bench, _config(large, shard_mb=bench.size(20, 2)))
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        bench.say("Spark is left out, because there is no Java")
        return
    with bench.scratch() as folder:
        cluster = Standalone(folder)
        try:
            master = cluster.start(workers=2, cores=1, port=0)
            fair, fifo = (_wait_behind(bench, large, {"master": master, "scheduling": way}) for way in ("fair", "fifo"))
        finally:
            cluster.stop()
    yield Figure("A small language's split behind a large one, fair against fifo", fair / fifo)


def _rerun(bench: Bench, config: dict[str, Any]) -> Iterator[Figure]:
    with bench.scratch() as calm, bench.scratch() as killed:
        whole = _split(calm, config)
        count = len(_records(calm))
        with _splitting(killed, config) as run:
            _await_records(killed, math.ceil(0.8 * count), run)
        kept = {path: path.stat().st_mtime_ns for path in _records(killed)}
        rest = _split(killed, config)
        again = count - sum(path.stat().st_mtime_ns == written for path, written in kept.items())
    bench.say(f"split: {count} shards in {whole:.1f} s; after the kill, {again} in {rest:.1f} s")
    yield Figure("Shards of split that a rerun does after a kill at 80%", 100 * again / count, "%", at_most=30)
    yield Figure("Its time against the whole step's, start-up included", 100 * rest / whole, "%", at_most=30)


def _wait_behind(bench: Bench, large: Path, spark: dict[str, str]) -> float:
    with bench.scratch() as ahead, bench.scratch() as behind:
        shared = {"spark": spark, "shard_mb": 1}
        # Jobs of one run find each other in this folder, and here two runs fix the order of their starts.
        for folder in (ahead, behind):
            (folder / "work/run").mkdir(parents=True)
        (ahead / "work/run/claims").mkdir()
        (behind / "work/run/claims").symlink_to(ahead / "work/run/claims")
        with _splitting(ahead, _config(large, **shared)) as run:
            _await_records(ahead, 2, run)
            seconds = _split(behind, _config(_dump(bench, 5), **shared))
    bench.say(f"5 MB behind {large.name} under {spark['scheduling']}: {seconds:.1f} s")
    return seconds


def _split(folder: Path, config: dict[str, Any]) -> float:
    """The seconds that the job took."""
    with _splitting(folder, config) as run:
        if run.wait():
            raise BenchmarkError((folder / "output.txt").read_text()[-1000:])
    with (folder / "work/benchmarks/wikipedia/en/split.1of1.tsv").open() as file:
        return float(next(csv.DictReader(file, delimiter="\t"))["s"])


@contextmanager
def _splitting(folder: Path, config: dict[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    """Whatever still runs at the end is killed."""
    (folder / "config.json").write_text(json.dumps(config))
    workflow = ["--snakefile", str(workflow_folder() / "Snakefile"), "--configfile", "config.json"]
    with (folder / "output.txt").open("wb") as output:
        command = [*SNAKEMAKE, f"{_SPLIT}/1of1.json", *workflow, "--cores", "2"]
        environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output, process_group=0)
    try:
        yield run
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def _await_records(folder: Path, count: int, run: subprocess.Popen[bytes]) -> None:
    while len(_records(folder)) < count:
        if run.poll() is not None:
            raise BenchmarkError((folder / "output.txt").read_text()[-1000:])
        time.sleep(0.02)


def _records(folder: Path) -> list[Path]:
    return list(folder.glob(f"{_SPLIT}/parts/*/records/*.json"))


def _config(dump: Path, **settings: Any) -> dict[str, Any]:
    return {"wikipedia": {"languages": ["en"], "dumps": {"en": str(dump)}}, **settings}


def _dump(bench: Bench, megabytes: int) -> Path:
    kind = "" if bench.corpus else "demo-"
    return bench.generated(f"{kind}en-{megabytes}MB.xml.bz2", write_dump, samples(bench.corpus)["en"], megabytes)
