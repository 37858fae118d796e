"""The jobs of a workflow as users think of them: steps of a language, a collection, Wikidata or a file."""

import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from dumpmill import storage
from dumpmill.config import Config
from dumpmill.engine.outcomes import Note

_SUBJECT_OF_WILDCARD = {"language": "wikipedia", "collection": "webarchives", "recompressed": "recompress"}
# Not the process id, which in a container is the same for every run.
_THIS_PROCESS = uuid.uuid4().hex


class Job(NamedTuple):
    unit: str
    """Its place under the results, such as `wikipedia/en`. Empty for a job that serves several."""
    step: str
    log: str
    due: bool
    """Whether a run has to do it."""
    missing: list[str]
    """Its outputs that are needed and absent."""
    changed: bool
    """Whether its input, settings or code are others than when it last ran."""


def jobs_of(dag: Any) -> list[Job]:
    """Those of Snakemake's DAG that do any work, each after the ones it needs."""
    jobs = []
    for job in (job for layer in dag.toposorted() for job in sorted(layer, key=str) if job.log):
        reason = dag.reason(job)
        missing = sorted(map(str, reason.missing_output))
        changed = bool(reason.is_provenance_triggered() or reason.updated_input - reason.updated_input_run)
        jobs.append(Job(unit_of(job), job.name, str(job.log[0]), dag.needrun(job), missing, changed))
    return jobs


def unit_of(job: Any) -> str:
    for wildcard, subject in _SUBJECT_OF_WILDCARD.items():
        if name := job.wildcards.get(wildcard):
            return f"{subject}/{name}"
    return "wikidata" if str(job.rule.snakefile).endswith("wikidata.smk") else ""


def write_agenda(config: Config, jobs: Iterable[Job]) -> None:
    """Tell `run` and `status` what the run that begins is about to do."""
    listed = [job._replace(missing=[]) for job in jobs]
    for job in listed:
        if job.due:
            Note(config.shared_folder, job.log).forget()
    storage.publish_json(_agenda(config), {"process": _THIS_PROCESS, "jobs": listed})


def read_agenda(config: Config, own: bool = False) -> list[Job]:
    """The jobs of the latest run, or with `own` only of one that this process began."""
    try:
        agenda = json.loads(_agenda(config).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [Job(*job) for job in agenda["jobs"]] if not own or agenda["process"] == _THIS_PROCESS else []


def _agenda(config: Config) -> Path:
    return Path(config.shared_folder, "agenda.json")
