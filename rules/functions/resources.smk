# The most cores that one job asks for when nobody has said how many there are.
CORES = workflow.resource_settings.cores or 16


def threads_for(size):
    """`size` gives the uncompressed bytes that a job reads, from its wildcards."""
    return lambda wildcards: min(CORES, 1 + int(size(wildcards) / settings.shard_bytes))


def resources_for(size, mb_per_thread=1000, mb_per_second=10):
    """What such a job asks for, if each of its threads needs so much memory and reads so fast."""
    return {"mem_mb": lambda wildcards, threads: 1000 + mb_per_thread * threads}
