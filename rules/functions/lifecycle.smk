from contextlib import ExitStack, suppress

from snakemake.persistence import ParamsChange, PersistenceBase

from dumpmill.cli.jobs import jobs_of, write_agenda
from dumpmill.engine import provenance, runs
from dumpmill.engine.outcomes import UNHEARD, Failure, Note

# Holds the name of a run's Slurm jobs for as long as any of them may be in the queue.
SLURM_RUN = Path(settings.state, "slurm-run")


def compare_fingerprints():
    """Rerun a job whose fingerprint or output changed, also where Snakemake has no record of the last run."""
    params_changed = PersistenceBase.params_changed

    def changed(persistence, job, file=None):
        wanted = job.params.get("fingerprint")
        if wanted and provenance.is_outdated(settings, list(map(str, job.output)), wanted):
            return ParamsChange(only_new={f"fingerprint {wanted}"}, files={job.output[0]})
        return params_changed(persistence, job, file)

    PersistenceBase.params_changed = changed
    PersistenceBase.has_metadata = lambda persistence, job: True


def hold_folders():
    """From before the plan is made, since a plan holds only while nobody else changes the files."""
    execute = workflow.execute

    def alone(executor_plugin, **options):
        with ExitStack() as held:
            if workflow.is_main_process and not executor_plugin.common_settings.dryrun_exec:
                with plain_errors():
                    held.enter_context(runs.holding_folders(settings))
                    cancel_abandoned_jobs()
                    runs.outwait_earlier_jobs(settings, logger.info)
                    held.enter_context(runs.holding_store(settings, logger.info))
                if executor_plugin.common_settings.local_exec:
                    held.enter_context(runs.leading_jobs(settings))
            return execute(executor_plugin=executor_plugin, **options)

    workflow.execute = alone


def cancel_abandoned_jobs():
    if SLURM_RUN.exists() and slurm.is_installed():
        if count := slurm.cancel(SLURM_RUN.read_text()):
            logger.info(f"Cancelled {count} Slurm jobs of a killed run; the shards that they finished are kept.")
        SLURM_RUN.unlink()


def begin_run():
    on_slurm = workflow.executor_plugin.name == "slurm"
    if on_slurm and not slurm.is_installed():
        sys.exit(
            "This profile sends jobs to Slurm, and there is no sbatch here; "
            "run it on a login node, or use --cores all or --profile profiles/spark."
        )
    write_agenda(settings, jobs_of(workflow.dag))
    note_silent_ends()
    wake_only_when_throttled()
    if workflow.local_exec:
        sample_sparingly()
    if on_slurm:
        SLURM_RUN.write_text(workflow.scheduler._executor.run_uuid)
        retry_only_setbacks()
        batch_small_languages()
        poll_before_slurm_forgets()
    if on_slurm or ENGINE == "spark":
        shards = f"go to Spark at {settings.spark.master}" if ONLY_DRIVES else "run on each job's own cores"
        engine = "" if ONLY_DRIVES else f", with the {'Spark' if ENGINE == 'spark' else 'local'} engine"
        logger.info(f"Jobs {'go to Slurm' if on_slurm else 'run here'}, and their shards {shards}{engine}.")


def note_silent_ends():
    """A job that was killed or refused cannot say so, and would seem to be at work or waiting for the rest of the run."""
    handle_error = workflow.scheduler._handle_error

    def note_end(submitted, **options):
        handle_error(submitted, **options)
        if submitted in workflow.scheduler.failed:
            notes = [note for note, _ in notes_of(submitted)]
            for note in notes:
                if (outcome := note.outcome()) and outcome.state == "running":
                    note.fail(note.read())
            if not any(map(Note.read, notes)) and (silent := [note for note in notes if not note.outcome()]):
                with suppress(OSError):
                    silent[0].begin("")
                silent[0].fail(Failure("", UNHEARD))

    workflow.scheduler._handle_error = note_end


def end_run():
    if workflow.executor_plugin.name == "slurm" and not workflow.scheduler.running:
        SLURM_RUN.unlink(missing_ok=True)


def list_failures(run_logs):
    """The run's last lines."""
    entries = sorted(entry for job in workflow.scheduler.failed for entry in failures_of(job, " ".join(run_logs)))
    lines = [f"  {title}: {cause}\n    Log: {log}" for (title, cause), log in entries]
    heading = f"{len(entries)} {'job' if len(entries) == 1 else 'jobs'} failed:" if entries else "The run was stopped."
    if any((superseded := Path(settings.results, "superseded")).glob("*/*")):
        lines.append(f"The results of an earlier date are kept in {superseded}.")
    outcomes = (note.outcome() for job in workflow.scheduler.failed for note, _ in notes_of(job))
    if any(outcome.skippable for outcome in filter(None, outcomes)):
        lines.append("To list damaged input in errors.tsv and go on, give --skip-errors or set on_error: skip.")
    advice = "Put that right and type" if entries else "Type"
    return "\n".join(["", heading, *lines, f"{advice} the same command again; it repeats only what has not finished."])


def members_of(submitted):
    return list(submitted) if submitted.is_group() else [submitted]


def notes_of(submitted):
    logs = [str(log) for job in members_of(submitted) for log in job.log[:1]]
    return [(Note(settings.shared_folder, log), log) for log in logs]


def failures_of(submitted, run_log):
    first = members_of(submitted)[0]
    heard = [(failure, log) for note, log in notes_of(submitted) if (failure := note.read()) and failure.title]
    cause = UNHEARD if "briefing" in first.rule.params.keys() else "Snakemake says why above."
    return heard or [(Failure(" ".join([first.name, *first.wildcards[:1]]), cause), run_log)]
