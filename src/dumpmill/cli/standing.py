"""Where each language, collection or other unit of work stands, from its jobs and their notes."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from dumpmill.cli.jobs import Job
from dumpmill.config import Config
from dumpmill.engine.outcomes import UNHEARD, Note, Outcome

State = Literal["done", "running", "waiting", "failed", "stopped", "missing", "outdated"]


class Standing(NamedTuple):
    name: str
    state: State
    why: str = ""
    share: float = 0
    steps: tuple[str, ...] = ()
    """Those that are at work, or were when they failed or were stopped."""
    log: str = ""
    warnings: tuple[tuple[str, str], ...] = ()
    """Each with its log."""
    is_unit: bool = True
    """False for a job that serves several units."""


class Board:
    """The jobs of a run, or without `of_run` those that a run would have now."""

    def __init__(self, config: Config, jobs: Sequence[Job], of_run: bool) -> None:
        self._config, self._of_run = config, of_run
        self._done: dict[str, Outcome] = {}
        self._units: dict[str, list[Job]] = defaultdict(list)
        for job in sorted(jobs, key=lambda job: (not job.unit, job.unit)):
            self._units[job.unit or job.step].append(job)

    def standings(self, live: bool) -> list[Standing]:
        return [self._standing(name, jobs, live) for name, jobs in self._units.items()]

    def _standing(self, name: str, jobs: list[Job], live: bool) -> Standing:
        due = [job for job in jobs if job.due]
        heard = [(job, outcome) for job in due if (outcome := self._outcome(job))]
        failed, running, done = (
            [(job, outcome) for job, outcome in heard if outcome.state == state]
            for state in ("failed", "running", "done")
        )
        standing = Standing(
            name,
            "done",
            share=sum(outcome.share for _, outcome in heard) / len(due) if due else 1,
            steps=tuple(dict.fromkeys(job.step for job, _ in failed or running)),
            warnings=tuple({warning: (warning, job.log) for job, said in heard for warning in said.warnings}.values()),
            is_unit=bool(jobs[0].unit),
        )
        steps = ", ".join(standing.steps)
        if failed:
            job, outcome = failed[0]
            log = ".snakemake/log/" if outcome.detail == UNHEARD else job.log
            return standing._replace(state="failed", why=f"{job.step}: {outcome.detail}", log=log)
        if running and live:
            return standing._replace(state="running", why=f"{steps * standing.is_unit} {running[0][1].detail}".strip())
        if running:
            return standing._replace(state="stopped", why=f"the run was stopped during {steps}", log=running[0][0].log)
        if not due or (self._of_run and len(done) == len(due)):
            return standing
        if live:
            return standing._replace(state="waiting")
        if self._of_run:
            return standing._replace(state="missing", why=f"the run ended before {due[len(done)].step}")
        state, why = self._why_due(due)
        return standing._replace(state=state, why=why, warnings=())

    def _why_due(self, due: list[Job]) -> tuple[State, str]:
        results = Path(self._config.results)
        lacking = [Path(file) for job in due for file in job.missing if Path(file).is_relative_to(results)]
        lacking = [file for file in lacking if not file.is_relative_to(self._config.local_work)]
        if lacking and not (due[0].unit and any((results / due[0].unit).glob("*"))):
            return "missing", "not made yet"
        if lacking:
            return "missing", f"it lacks {lacking[0].name}" + (f" and {len(lacking) - 1} more" if lacking[1:] else "")
        if any(job.changed for job in due):
            return "outdated", f"its input, settings or code changed; a run starts at {due[0].step}"
        return "outdated", "it depends on something that a run will make anew"

    def _outcome(self, job: Job) -> Outcome | None:
        """A finished job's note is read only once, since hundreds of languages are watched several times a second."""
        outcome = self._done.get(job.log) or Note(self._config.shared_folder, job.log).outcome()
        if outcome and outcome.state == "done":
            self._done[job.log] = outcome
        return outcome
