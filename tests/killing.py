"""Kills real runs at seeded moments, and compares what the reruns give with an undisturbed run.

A moment is a count of changed files, so it falls inside the work however busy the machine is.
"""

import bz2
import math
import os
import random
import re
import select
import shutil
import signal
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from archives import REGISTRY
from benchmarks.inputs.webarchives import write_demo
from projects import CHECKOUT, Project
from wikidata_samples import official, random_entities
from wikis import dump_xml, towns

SECONDS_TO_END = 900
WORK_OR_RESULT = re.compile(r"(?:^|/)((?:work/(?!logs|run|benchmarks)|results/).*(?<!\.lock))$")
TIMINGS = ("throughput.json", "report.html")


def wikipedia(folder, engine):
    section = {"languages": ["en"], "dumps": {"en": "en.xml.bz2"}, "formats": ["nt.gz", "ttl"]}
    # Each further step would cost Spark a session.
    section["datasets"] = ["labels", "page-links", "page-links-redirected"] if engine == "local" else ["page-links"]
    project = Project(folder, engine=engine, shard_mb=0.08, wikipedia=section)
    (folder / "en.xml.bz2").write_bytes(bz2.compress(dump_xml(towns(350)), 1))
    return project


def webarchives(folder, engine):
    section = {"registry": "registry.xml", "collections": {"crawl": "*.warc.gz"}}
    project = Project(folder, engine=engine, shard_mb=0.004, webarchives=section)
    (folder / "registry.xml").write_text(REGISTRY)
    for name in "abc":
        write_demo(folder / f"{name}.warc.gz")
    return project


def wikidata(folder, engine):
    subset = {"where": "P31:Q5", "formats": ["json.gz", "csv"], "columns": ["id", "P31.label"]}
    section = {"dump": "dump.json.gz", "rdf": ["truthy"], "tables": engine == "local", "subsets": {"s": subset}}
    if engine == "spark":
        subset["columns"] = ["id", "P31"]  # labels are a query, in a session of its own
    project = Project(folder, engine=engine, shard_mb=0.1, wikidata=section)
    (folder / "dump.json.gz").write_bytes(official(random_entities(7, 120)))
    return project


SUBJECTS = {subject.__name__: subject for subject in (wikipedia, webarchives, wikidata)}


class Change(NamedTuple):
    process: int
    path: str


class Watched:
    """A project whose runs say what they change."""

    def __init__(self, project):
        self.project = project
        self._runs = []
        self._unread = b""
        os.mkfifo(pipe := project.folder / "changes")
        self._pipe = os.open(pipe, os.O_RDWR)
        paths = [str(CHECKOUT / "tests/kills/watched"), project.environment.get("PYTHONPATH")]
        self._unwatched = dict(project.environment)
        project.environment |= {"WATCHED_PIPE": str(pipe), "PYTHONPATH": os.pathsep.join(filter(None, paths))}

    def start(self):
        self._runs.append(self.project.start())
        return self._runs[-1]

    def changes(self, run):
        """Until the run has ended."""
        deadline = time.monotonic() + SECONDS_TO_END
        while (ready := select.select([self._pipe], [], [], 0.1)[0]) or run.poll() is None:
            assert time.monotonic() < deadline, f"The run hangs:\n{self.output}"
            if ready:
                *lines, self._unread = (self._unread + os.read(self._pipe, 1 << 16)).split(b"\n")
                for process, _, path in (line.decode().partition(" ") for line in lines):
                    if found := WORK_OR_RESULT.search(path):
                        yield Change(int(process), found[1])

    def wait(self, run):
        """Returns how many changes were still made."""
        return sum(1 for _ in self.changes(run))

    @property
    def output(self):
        return (self.project.folder / "output.txt").read_text()[-6000:]

    def results(self):
        """Once nothing is left that could change them."""
        assert not psutil.wait_procs(self._survivors(), SECONDS_TO_END)[1]
        root = self.project.results
        assert not list(root.rglob("*.draft"))
        paths = (path for path in root.rglob("*") if ".dumpmill" not in path.parts and path.name not in TIMINGS)
        return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}

    def start_afresh(self):
        for name in ("results", "work", ".snakemake"):
            shutil.rmtree(self.project.folder / name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._survivors():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        os.close(self._pipe)
        self.project.environment = self._unwatched

    def _survivors(self):
        sessions, found = {run.pid for run in self._runs}, []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) in sessions and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found


def kill(victim, run, change):
    """Returns what was killed, unless it had just ended. The writer of a change is a worker, a job or Snakemake."""
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        target = psutil.Process(change.process if victim in ("writer", "jvm") else run.pid)
        if victim == "jvm":
            jvms = [each for each in psutil.Process(run.pid).children(recursive=True) if each.name() == "java"]
            victim, target = (victim, jvms[0]) if jvms else ("writer", target)
        if target.status() != psutil.STATUS_ZOMBIE:
            os.kill(-target.pid if victim == "group" else target.pid, signal.SIGKILL)
            return "snakemake" if victim == "writer" and target.pid == run.pid else victim
    return None


def campaign(project, kills, seed, victims=("group", "snakemake", "writer"), say=print):
    """Kill and rerun until a run finishes, compare, and start afresh, until there have been so many kills."""
    chance = random.Random(seed)
    with Watched(project) as watched:
        run = watched.start()
        whole = watched.wait(run)
        assert run.returncode == 0, watched.output
        expected = watched.results()
        while kills:
            watched.start_afresh()
            kills -= _chain(watched, chance, whole, kills, victims, say)
            results = watched.results()
            assert [name for name in sorted({*expected, *results}) if expected.get(name) != results.get(name)] == []
            say(f"the same {len(results)} results")


def _chain(watched, chance, whole, most, victims, say):
    made = 0
    while True:
        # Later moments grow likelier, or a long step might never get to its end.
        moment, before = chance.randrange(whole * (made + 1) // 8), made
        run = watched.start()
        changes = watched.changes(run)
        if chance.random() < 0.5:  # so few shards make only a small share of the changes
            changes, moment = (change for change in changes if "/parts/" in change.path), chance.randrange(12)
        for count, change in enumerate(changes):
            if count >= moment and made < most and (killed := kill(chance.choice(victims), run, change)):
                made += 1
                say(f"killed {killed} at {change.path}")
                # Spark and the other jobs go on without a worker.
                moment = count + 3 + chance.randrange(whole // 8) if killed == "writer" else math.inf
        if run.returncode == 0:
            return made
        assert made > before, f"A rerun failed:\n{watched.output}"
