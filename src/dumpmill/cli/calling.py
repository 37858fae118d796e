"""Calls Snakemake within this process, so that a kill leaves no run behind that nobody watches."""

import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

import yaml
from snakemake import api, cli
from snakemake.exceptions import print_exception
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.settings import types

from dumpmill.cli.jobs import Job, jobs_of
from dumpmill.cli.workflow import workflow_folder
from dumpmill.cores import available_cores
from dumpmill.errors import DumpmillError
from dumpmill.project import LAST_RUN
from dumpmill.web.addresses import without_secrets


class Call:
    """A command line of Snakemake's, read as Snakemake reads it."""

    def __init__(self, configfile: Path, arguments: Sequence[str]) -> None:
        # --snakefile comes between, or --configfile would take a target for a second file.
        own = ["--configfile", str(configfile), "--snakefile", str(workflow_folder() / "Snakefile")]
        with _explained():
            self._parser, self._given = cli.parse_args([*own, *arguments])
            given: Namespace = self._given
            try:
                overrides = cli.parse_config(given.config)
            except ValueError as error:
                raise DumpmillError(f"Snakemake says: {error} Targets go before --config.") from None
            self.config: Mapping[str, Any] = types.ConfigSettings(overrides, given.configfile).overwrite_config
        if given.directory:
            raise DumpmillError(f"In place of --directory, run dumpmill in {given.directory}.")
        if given.cores is None and given.jobs is None and given.executor in (None, "local"):
            given.cores = available_cores()
        self.is_dry: bool = given.dryrun
        self.warnings: list[str] = []
        """Those of our own rules, from among all that Snakemake logs."""

    def execute(self) -> tuple[bool, str]:
        """Whether it succeeded, and the workflow's last words if it has any."""
        logger.addFilter(self._note_warning)
        sys.argv[1:] = map(without_secrets, sys.argv[1:])  # Snakemake logs them
        # After SIGTERM it would wait for its jobs, perhaps for hours and out of sight.
        JobScheduler.exit_gracefully = lambda *_: signal.raise_signal(signal.SIGINT)
        try:
            return bool(cli.args_to_api(self._given, self._parser)), ""
        except SystemExit as end:
            return not end.code, end.code if isinstance(end.code, str) else ""
        except Exception as error:
            print_exception(error)
            return False, ""

    def _note_warning(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.pathname.endswith(".smk"):
            self.warnings.append(record.getMessage())
        return True


@contextmanager
def as_file(config: Mapping[str, Any]) -> Iterator[Path]:
    """Jobs on other nodes read it too, so it lies in the current folder and stays as it is while the run lasts."""
    LAST_RUN.parent.mkdir(exist_ok=True)
    with NamedTemporaryFile("w", dir=LAST_RUN.parent, prefix="config-", suffix=".yaml") as file:
        yaml.safe_dump(dict(config), file, sort_keys=False)
        file.flush()
        yield Path(file.name)


@contextmanager
def planned(config: Mapping[str, Any], targets: Sequence[str] = (), afresh: bool = False) -> Iterator[Any]:
    """The DAG that a run would have now, or with `afresh` in an empty folder."""
    output = types.OutputSettings(dryrun=True, log_level_override=logging.ERROR, enable_file_logging=False)
    with as_file(config) as file, _explained(), api.SnakemakeApi(output) as snakemake:
        workflow_api = snakemake.workflow(
            types.ResourceSettings(cores=1),
            types.ConfigSettings(configfiles=[file]),
            snakefile=workflow_folder() / "Snakefile",
        )
        workflow_api.dag(types.DAGSettings(targets=frozenset(targets), force_incomplete=True, forceall=afresh))
        workflow = workflow_api._workflow
        workflow._prepare_dag(forceall=afresh, ignore_incomplete=False, lock_warn_only=True, nolock=True)
        workflow._build_dag()
        yield workflow.dag


def planned_jobs(config: Mapping[str, Any], targets: Sequence[str] = ()) -> list[Job]:
    with planned(config, targets) as dag:
        return jobs_of(dag)


@contextmanager
def diverted(log: IO[bytes]) -> Iterator[IO[str]]:
    """Send all that Snakemake and its jobs write to standard error into a file, and give the stream that it was."""
    sys.stderr.flush()
    with os.fdopen(os.dup(2), "w", errors="backslashreplace") as stderr:
        os.dup2(log.fileno(), 2)
        try:
            yield stderr
        finally:
            sys.stderr.flush()
            os.dup2(stderr.fileno(), 2)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith("snakemake"):
            raise
        raise DumpmillError(f"Snakemake says: {' '.join(str(error).split())}") from None
