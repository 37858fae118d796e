"""Shows a run while it lasts: live lines on a terminal, and plain ones elsewhere."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from dumpmill.cli.jobs import read_agenda
from dumpmill.cli.standing import Board, Standing, State
from dumpmill.cli.summary.overview import STYLES
from dumpmill.config import Config
from dumpmill.engine.progress import SECONDS_BETWEEN_LINES

_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_OF_A_CORE = 0.02
_FIRST_SHOWN: tuple[State, ...] = ("running", "failed", "waiting", "done")


@contextmanager
def showing(config: Config, stream: IO[str], begun: Callable[[], None]) -> Iterator[None]:
    """`begun` is called once Snakemake has accepted the run and holds its folders."""
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    if not console.is_interactive:
        with _watching(config, PlainLines(stream).show, begun):
            yield
        return
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
    lines = LiveLines(console)

    def show(standings: list[Standing]) -> None:
        if standings:  # before that, Snakemake may be printing something that it was asked for
            live.start()
            live.update(lines.picture(standings), refresh=True)

    try:
        with _watching(config, show, begun):
            yield
    finally:
        live.stop()


@contextmanager
def _watching(config: Config, show: Callable[[list[Standing]], None], begun: Callable[[], None]) -> Iterator[None]:
    ended = threading.Event()

    def watch() -> None:
        board, is_last, pause = None, False, _SECONDS_BETWEEN_LOOKS
        while not is_last:
            is_last = ended.wait(pause)
            started = time.thread_time()
            if not board and (jobs := read_agenda(config, own=True)):
                board = Board(config, [job for job in jobs if job.due], of_run=True)
                begun()
            show(board.standings(live=True) if board else [])
            pause = max(_SECONDS_BETWEEN_LOOKS, (time.thread_time() - started) / _MOST_OF_A_CORE)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


class PlainLines:
    """A line whenever something starts or ends, and now and then one on how far it is."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._said: dict[str, tuple[Standing, float]] = {}

    def show(self, standings: list[Standing]) -> None:
        now = time.monotonic()
        for standing in (standing for standing in standings if standing.state != "waiting"):
            said, when = self._said.get(standing.name, (Standing("", "waiting"), now))
            is_news = standing.state != said.state or not set(standing.steps) <= set(said.steps)
            if is_news or (standing.why != said.why and now - when >= SECONDS_BETWEEN_LINES):
                self._said[standing.name] = standing, now
                print(f"{standing.name}: {_activity(standing)}", file=self._stream, flush=True)


class LiveLines:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._spinner = Spinner("dots" if console.encoding.startswith("utf") else "line")

    def picture(self, standings: list[Standing]) -> RenderableType:
        shown = [standing for standing in standings if standing.is_unit or standing.state in ("running", "failed")]
        room = max(1, self._console.height - 3)
        if len(shown) > room:
            shown = sorted(shown, key=lambda standing: _FIRST_SHOWN.index(standing.state))[:room]
        columns = (
            Column(no_wrap=True),
            Column(width=20),
            Column(justify="right", width=4),
            Column(no_wrap=True, ratio=1),
        )
        table = Table.grid(*columns, padding=(0, 2), expand=True)
        for standing in shown:
            bar = ProgressBar(1, standing.share, complete_style=STYLES[standing.state], finished_style="green")
            activity = Text(_activity(standing), "" if standing.state == "running" else STYLES[standing.state])
            table.add_row(standing.name, bar, f"{standing.share:.0%}", activity)
        counts = Counter(standing.state for standing in standings if standing.is_unit)
        elapsed = timedelta(seconds=int(time.monotonic() - self._started))
        tally = (f"{counts[state]} {state}" for state in reversed(_FIRST_SHOWN) if counts[state])
        self._spinner.update(text=Text(f"{elapsed}  {', '.join(tally)}", "dim"))
        return Group(table, self._spinner)


def _activity(standing: Standing) -> str:
    if standing.state == "failed":
        return f"failed in {' '.join(standing.why.split())}"
    return standing.why or standing.state
