from collections import defaultdict

GROUP = "small"
LANGUAGES_PER_BATCH = int(max(1, min(8, NODE.minutes / 40)))


def group_small_languages():
    """On a cluster, all steps of a small language are one submission."""

    def group(wildcards):
        plan = LANGUAGES[wildcards["language"]]
        small = plan.xml_bytes <= SMALL_BYTES and not plan.inputs.urls_in_place  # which may lead to any size
        return GROUP if plan.slices == 1 and small else None

    if SUBMITS_JOBS or workflow.remote_exec:
        for each in workflow.rules:
            if "language" in each.wildcard_names and str(each.snakefile).endswith("wikipedia.smk"):
                each.group = group
    if workflow.remote_exec:
        workflow.group_settings.group_components = {GROUP: len(LANGUAGES)}  # what was submitted together stays so


def batch_small_languages():
    """Submit several at once, and one by one after a failure.

    With Snakemake's own group components, one bad dump or failed download would take the rest of its batch with it.
    """
    dag, scheduler = workflow.dag, workflow.scheduler
    by_needs = defaultdict(list)
    for group in dict.fromkeys(dag._group.values()):
        if group.groupid == GROUP:
            needs = {job for member in group for job in dag.dependencies[member] if job not in group}
            by_needs[frozenset(filter(dag.needrun, needs))].append(group)
    batches = {}
    for groups in by_needs.values():
        for start in range(0, len(groups), LANGUAGES_PER_BATCH):
            members = groups[start : start + LANGUAGES_PER_BATCH]
            if len(members) > 1 and members[0].restart_times:
                jobs = (job for group in members for job in group)
                batch = dag.group_job_factory.new(GROUP, jobs, workflow.global_resources)
                batch.finalize()
                batches[batch] = members
                regroup(members, [batch])
    handle_error = scheduler._handle_error

    def disband(job, **options):
        handle_error(job, **options)
        if job in batches and job in dag._ready_jobs:  # it is to be tried again
            regroup([job], batches.pop(job))

    scheduler._handle_error = disband


def regroup(old, new):
    dag = workflow.dag
    if dag._ready_jobs.issuperset(old):
        dag._ready_jobs.difference_update(old)
        dag._ready_jobs.update(new)
    dag._group.update({job: group for group in new for job in group})
