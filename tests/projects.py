"""Runs the real workflow in a folder of a test's own."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parent.parent
DUMPMILL = [sys.executable, "-m", "dumpmill.cli"]


class Project:
    def __init__(self, folder, **config):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = config
        self.results = self.folder / "results"
        self.work = self.folder / "work"
        self.environment = dict(os.environ)

    def command(self, *arguments):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        workflow = ["--snakefile", CHECKOUT / "Snakefile", "--configfile", "config.yaml"]
        return [sys.executable, "-m", "snakemake", *workflow, "--cores", "2", *arguments]

    def run(self, *arguments, succeeds=True):
        """Returns all that the run printed."""
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def start(self, *arguments):
        """A run in a process group of its own, for tests that kill it."""
        return self.spawn(self.command(*arguments), self.folder / "output.txt")

    def spawn(self, command, printed):
        """Any command in a process group of its own. What it prints is added to that file."""
        with printed.open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def dumpmill(self, *arguments, status=0):
        """Run the command line, and return what it printed to standard output and to standard error."""
        done = subprocess.run(
            [*DUMPMILL, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout, done.stderr

    def own_source(self):
        """Run on a private copy of the package, which the test may edit."""
        copy = shutil.copytree(CHECKOUT / "src/dumpmill", self.folder / "src/dumpmill")
        self.environment["PYTHONPATH"] = str(copy.parent)
        return copy

    def files(self, subject):
        """The bytes of each result of a subject, by path."""
        root = self.results / subject
        return {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}


def jobs(output):
    """How many jobs of each rule a run planned. The report, which follows any other job, is listed only if alone."""
    table = re.search(r"^Job stats:\n.*\n.*\n((?:\S+ +\d+\n)+)", output, re.MULTILINE)
    counts = dict(line.split() for line in table[1].splitlines()) if table else {}
    planned = {rule: int(count) for rule, count in counts.items() if rule not in ("all", "total")}
    return {rule: count for rule, count in planned.items() if rule != "report"} or planned


def unpacked(name, content):
    decompress = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}
    return decompress.get(Path(name).suffix, bytes)(content)
