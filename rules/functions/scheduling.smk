from snakemake import benchmark as snakemake_benchmark
from snakemake import script as snakemake_script

BENCHMARK_SAMPLES_PER_SECOND = 16
# A sample walks the memory of each worker. The journal has exact figures, for short jobs too.
BENCHMARK_LEAST_PAUSE = 3


def sample_sparingly():
    """For `benchmark:`, Snakemake's one process lists all others twice a second for each job that is at work."""
    pause = workflow.cores / BENCHMARK_SAMPLES_PER_SECOND
    snakemake_benchmark.BENCHMARK_INTERVAL_SHORT = max(pause, BENCHMARK_LEAST_PAUSE)


def know_python_scripts():
    """Snakemake loads its reader of notebooks before it looks at a script's name."""
    language_of = snakemake_script.get_language
    snakemake_script.get_language = lambda file, source: (
        "python" if file.get_filename().endswith(".py") else language_of(file, source)
    )


def wake_only_when_throttled():
    """Snakemake sets a timer after each round, whose round sets the next, so each finished job adds one for good."""
    scheduler = workflow.scheduler
    limiter, wake_later = scheduler.job_rate_limiter, scheduler._schedule_reevalutation

    def wake(delay):
        if not limiter or delay != limiter.timespan or not limiter.get_free_jobs() or not scheduler.running:
            wake_later(delay)

    scheduler._schedule_reevalutation = wake


def retry_only_setbacks():
    """A damaged dump is as damaged with more memory. In a batch, the other languages still need their turn."""
    handle_error = workflow.scheduler._handle_error

    def handle(submitted, **options):
        members = members_of(submitted)
        outcomes = filter(None, (note.outcome() for note, _ in notes_of(submitted)))
        final = any(each.final for each in outcomes) and len({job.wildcards.get("language") for job in members}) == 1
        retries = {job.rule: job.rule.restart_times for job in members} if final else {}
        for each in retries:
            each.restart_times = 0
        handle_error(submitted, **options)
        for each, count in retries.items():
            each.restart_times = count

    workflow.scheduler._handle_error = handle


def poll_before_slurm_forgets():
    """The plugin's pauses grow to three minutes, and it waits for ever for a job that squeue no longer lists."""
    from snakemake_executor_plugin_slurm.job_status_query import get_min_job_age

    executor = workflow.scheduler._executor
    longest, sleep = (get_min_job_age() or math.inf) / 3, executor.sleep

    async def sleep_less():
        executor.next_seconds_between_status_checks = min(executor.next_seconds_between_status_checks, longest)
        await sleep()

    executor.sleep = sleep_less
