import math
import re
import sys

import pytest

from benchmarks.__main__ import find_subjects, main
from benchmarks.harness import Bench, BenchmarkError, Figure, measure, ratio

# Uses half a CPU second and 600 MB, then waits for a sample to see that.
WORKER = """
import time
held = b"x" * 600_000_000
while time.process_time() < 0.5: pass
time.sleep(0.5)
"""
START = f"import signal, subprocess, sys; worker = subprocess.Popen([sys.executable, '-c', {WORKER!r}]);"


@pytest.mark.parametrize(
    "parent",
    ["worker.wait()", "pass", "signal.signal(signal.SIGCHLD, signal.SIG_IGN); worker.wait()"],
    ids=["waits", "leaves first", "discards the account"],
)
def test_a_worker_counts_whatever_its_parent_does(parent):
    usage = measure([sys.executable, "-c", START + parent])
    assert usage.cpu > 0.47
    assert 600 < usage.peak_mb < 700


def test_the_memory_of_the_harness_does_not_count():
    assert measure(["sleep", "0.3"]).peak_mb < 10


def test_a_failed_command_gives_no_figure():
    with pytest.raises(BenchmarkError, match="ended with 1:\nout of order"):
        measure([sys.executable, "-c", "raise SystemExit('out of order')"])


@pytest.mark.parametrize(
    ("value", "bounds", "verdict"),
    [
        (1.5, {"at_most": 1.5}, "met"),
        (1.51, {"at_most": 1.5}, "missed"),
        (1.8, {"at_least": 1.8}, "met"),
        (1.79, {"at_least": 1.8}, "missed"),
        (3, {}, ""),
        (math.nan, {"at_most": 1}, "not measured"),
        (ratio(-0.2, 4), {"at_most": 1}, "not measured"),
    ],
)
def test_verdicts(value, bounds, verdict):
    assert Figure("figure", value, **bounds).verdict == verdict


def test_an_input_is_generated_once_for_its_arguments(tmp_path):
    written = []

    def write(path, text):
        written.append(text)
        path.write_text(text)

    bench = Bench(folder=tmp_path)
    assert [bench.generated("input", write, text).read_text() for text in "aab"] == ["a", "a", "b"]
    assert written == ["a", "b"]


@pytest.fixture
def results(monkeypatch, tmp_path):
    """Keeps `main` from the checkout's own."""
    monkeypatch.setattr(Bench, "results", tmp_path)
    return tmp_path


def test_subjects_are_found_and_get_their_options(monkeypatch, capsys, results):
    def figures(bench):
        yield Figure(bench.given["dump"], bench.size(1, 2), at_most=1.5)
        raise BenchmarkError("out of order")

    monkeypatch.setattr(find_subjects()["wikipedia"], "figures", figures)
    assert main(["--quick", "--only", "wikipedia", "wikipedia.dump=a=b.bz2"]) == 1
    shown = capsys.readouterr()
    assert re.search(r"wikipedia Figure .* a=b.bz2 2.00 × ≤ 1.5 × missed", " ".join(shown.out.split()))
    assert shown.err == "wikipedia: out of order\n"


def test_a_crash_costs_neither_the_figures_before_it_nor_the_next_subject(monkeypatch, capsys, results):
    def crashing(bench):
        yield Figure("before", 1)
        raise KeyError("unforeseen")

    monkeypatch.setattr(find_subjects()["page"], "figures", crashing)
    monkeypatch.setattr(find_subjects()["query"], "figures", lambda bench: [Figure("after", 2)])
    (results / "query-earlier.svg").touch()
    assert main(["--only", "page", "--only", "query"]) == 1
    assert "KeyError: 'unforeseen'" in capsys.readouterr().err
    assert sorted(path.name for path in results.iterdir()) == ["page.md", "query.md"]
    assert "| before | 1.00 × |" in (results / "page.md").read_text()
