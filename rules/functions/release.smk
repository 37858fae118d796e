from dumpmill.release import checks as release_checks
from dumpmill.release.plan import forget_if_altered, order_release, plan_release

RELEASE = order_release(
    settings, {code: tuple(each.name for each in plan.datasets) for code, plan in LANGUAGES.items()}
)

if workflow.is_main_process:
    forget_if_altered(RELEASE)


def release_inputs(wildcards):
    """Asked for only when a release is, and before any job runs."""
    with plain_errors():
        release_checks.check_settings(RELEASE, {code: plan.formats for code, plan in LANGUAGES.items()})
    return [f"<results>/wikipedia/{code}/{name}" for code, plan in LANGUAGES.items() for name in plan.files]


def release_size(wildcards):
    """The datasets are about as large as the XML that they come from."""
    return sum(plan.as_arrived().xml_bytes for plan in LANGUAGES.values())


def explain_missing_release():
    """A language's failure keeps the release's job from running, and so from saying this itself."""
    failed = [job for each in workflow.scheduler.failed for job in members_of(each)]
    languages = {job.wildcards.get("language") for job in failed} - {None}
    if languages and any(job.rule.name == rules.release.rule.name for job in workflow.dag.jobs):
        logger.error(str(release_checks.missing(languages)))
