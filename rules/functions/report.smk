from dataclasses import replace

from dumpmill.engine.journal import read_journal
from dumpmill.report import order as reporting
from dumpmill.report.comparison import check_comparable
from dumpmill.report.order import REPORT
from dumpmill.report.statistics import STATISTICS

INCOMPLETE = "incomplete"
REPORT_ORDER = reporting.Order(
    Path(settings.results),
    tuple(LANGUAGES),
    tuple(COLLECTIONS),
    bool(WIKIDATA),
    settings.report.compare_with and Path(settings.report.compare_with),
)
REPORT_STEP = reporting.plan_report(REPORT_ORDER, settings.local_work)

# Now, rather than after hours of work.
if REPORT_ORDER.compare_with and workflow.is_main_process:
    with plain_errors():
        check_comparable(REPORT_ORDER.compare_with, REPORT_ORDER.results)


def report_from_here(order):
    """The next run that asks for the report replaces this one."""
    from dumpmill.report.page import write_report

    try:
        provenance.forget(settings, path := str(order.results / REPORT))
        write_report(order)
        provenance.remember(settings, [path], INCOMPLETE)
    except Exception as error:  # which must not hide how the run ended
        logger.warning(f"No report could be written: {cause_of(error)}")


def report_failures():
    """The rule cannot run once a job has failed."""
    failures = sorted(failure for job in workflow.scheduler.failed for failure, _ in failures_of(job, ""))
    unmade = frozenset(Path(file) for job in workflow.dag.needrun_jobs() for file in job.output)
    stopped = Failure("The run", "It was stopped.")
    report_from_here(replace(REPORT_ORDER, failures=tuple(failures or [stopped]), unmade=unmade))


def report_recovery():
    """A target that does not lead to the report, such as `release`, may have put right all that had failed."""
    path = REPORT_ORDER.results / REPORT
    if path.exists() and not provenance.is_outdated(settings, [str(path)], INCOMPLETE) and not REPORT_ORDER.unfinished:
        if not any(job.failed for job in read_journal(REPORT_ORDER.results)):
            report_from_here(REPORT_ORDER)
