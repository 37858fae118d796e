"""Each peer does a part of a profile's work: FastWARC and warcio only read the payloads, and Tika only detects."""

import importlib.util
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Figure, Usage, ratio
from dumpmill.errors import DumpmillError
from dumpmill.webarchives.detection.sources import RELEASE, download_jar

_READERS = {
    "FastWARC": """
from fastwarc.warc import ArchiveIterator, WarcRecordType as Type
for record in ArchiveIterator(file, Type.response | Type.resource, auto_decode="none"):
    record.reader.read()
""",
    "warcio": """
from warcio import ArchiveIterator
for record in ArchiveIterator(file):
    if record.rec_type in ("response", "resource"):
        record.content_stream().read()
""",
}


def peer_figures(bench: Bench, archive: Path, small: Path) -> Iterator[Figure]:
    """A run on the small archive stands for start-up."""
    yardstick = bench.yardstick("gzip", archive).cpu
    for name, loop in _READERS.items():
        if not importlib.util.find_spec(name.lower()):
            bench.say(f"{name} is left out, since it is not installed; the extra `bench` has it")
            continue
        command = [sys.executable, "-c", f"import sys\nfile = open(sys.argv[1], 'rb'){loop}"]
        usage = bench.run(name, [*command, archive]).beyond(bench.run(f"{name}'s start-up", [*command, small]))
        yield Figure(f"{name} only reading, CPU against gzip -dc, start-up aside", ratio(usage.cpu, yardstick))
    if jar := _jar(bench):
        cost = ratio(_tika(bench, jar, archive).beyond(_tika(bench, jar, small)).cpu, yardstick)
        yield Figure(f"Tika {RELEASE}'s command only detecting, CPU against gzip -dc, start-up aside", cost)


def _jar(bench: Bench) -> Path | None:
    if not (shutil.which("java") and importlib.util.find_spec("warcio")):
        bench.say("Tika is left out, since it needs Java, and warcio from the extra `bench`")
        return None
    try:
        return bench.generated("tika-app.jar", _write_jar)
    except DumpmillError as error:
        bench.say(f"Tika is left out: {error}")
        return None


def _write_jar(path: Path) -> None:
    path.write_bytes(download_jar(path.parent))


def _tika(bench: Bench, jar: Path, archive: Path) -> Usage:
    """One process, over payloads that are already decoded into files whose names give no hint."""
    from warcio import ArchiveIterator

    with bench.scratch() as folder, archive.open("rb") as file:
        records = (record for record in ArchiveIterator(file) if record.rec_type in ("response", "resource"))
        for number, record in enumerate(records):
            (folder / str(number)).write_bytes(record.content_stream().read())
        names = [path.name for path in folder.iterdir()]
        return bench.run(f"Tika, {len(names):,} payloads", ["java", "-jar", jar, "--detect", *names], folder)
