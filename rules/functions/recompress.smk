from dumpmill.recompress.plan import plan_files

with plain_errors():
    RECOMPRESSED = plan_files(settings)


def for_recompressed(pick):
    """A parameter or resource that is picked from the plan of the job's file."""
    return lambda wildcards: pick(RECOMPRESSED[wildcards.recompressed])


content_size = for_recompressed(lambda plan: plan.expected_bytes)
