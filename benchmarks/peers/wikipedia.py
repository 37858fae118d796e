"""mwxml with mwparserfromhell does a part of the work of `core`: it finds links and templates, and writes nothing."""

import importlib.util
import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, Figure, ratio
from benchmarks.inputs.wikipedia import write_dump
from benchmarks.inputs.workloads import wiki_samples

_LOOP = """
import bz2, sys, mwparserfromhell, mwxml
for page in mwxml.Dump.from_file(bz2.open(sys.argv[1], "rt", encoding="utf-8")):
    for revision in page:
        code = mwparserfromhell.parse(revision.text or "")
        code.filter_wikilinks(), code.filter_templates(), code.filter_external_links()
"""


def peer_figures(bench: Bench) -> Iterator[Figure]:
    if not importlib.util.find_spec("mwparserfromhell"):
        bench.say("mwparserfromhell is left out, since it is not installed; the extra `bench` has it")
        return
    # Of the newest sample, since mwxml refuses pages of an old schema.
    dump = bench.generated("newest.xml.bz2", write_dump, wiki_samples(bench)["en"][-1:], bench.size(5, 2))
    start_up = bench.run("the peer's start-up", [sys.executable, "-c", "import mwparserfromhell, mwxml"])
    usage = bench.run("mwxml and mwparserfromhell", [sys.executable, "-c", _LOOP, dump]).beyond(start_up)
    cost = ratio(usage.cpu, bench.yardstick("bzip2", dump).cpu)
    yield Figure("mwxml and mwparserfromhell only parsing, CPU against bzip2 -dc, start-up aside", cost)
