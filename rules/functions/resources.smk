import math

from dumpmill.engine import slurm

# The most cores that one job asks for when nobody has said how many there are.
DEFAULT_CORES = 16
# A language of less XML than this takes less time than waiting in a queue for each of its steps.
SMALL_BYTES = 500e6
# The steps of such a language, one after another, share one time limit.
STEPS_IN_A_ROW = 10
SPARK_JVM_MB = 1500


def profile_resource(name):
    given = workflow.resource_settings._parsed_default_resources
    return (
        given[name].evaluate({}, input=[], attempt=1, threads=1, rulename="", async_run=None).value
        if given and name in given.keys()
        else None
    )


def largest_allocation():
    """A job that Slurm started has what it was given. The run that submits jobs asks Slurm what fits."""
    if workflow.remote_exec:
        given = (os.environ.get(name, "0") for name in ("SLURM_CPUS_PER_TASK", "SLURM_MEM_PER_NODE"))
        return slurm.Node(*(int(amount) or math.inf for amount in given))
    if SUBMITS_JOBS and slurm.is_installed():
        return slurm.largest_node(profile_resource("slurm_partition"))
    return slurm.Node()


SUBMITS_JOBS = workflow.is_main_process and workflow.resource_settings.nodes is not None
ENGINE = settings.engine_under(profile_resource("engine"))
ONLY_DRIVES = ENGINE == "spark" and not (settings.spark.master or "local").startswith("local")
with plain_errors():
    NODE = largest_allocation()
CORES = workflow.resource_settings.cores
if CORES is not None and CORES < 1:
    sys.exit(f"--cores should be all or a number from 1 on, but is {CORES}.")
CORES = min(NODE.cores, DEFAULT_CORES if CORES in (None, sys.maxsize) else CORES)

# Snakemake holds single jobs and whole groups within these.
if SUBMITS_JOBS or workflow.remote_exec:
    workflow.register_resource("_cores", CORES)
    if NODE.memory_mb < math.inf and "mem_mb" not in workflow.global_resources.keys():
        workflow.register_resource("mem_mb", NODE.memory_mb)


def threads_for(size, most=CORES):
    """`size` gives the uncompressed bytes that a job reads, from its wildcards."""
    return lambda wildcards: 1 if ONLY_DRIVES else min(most, 1 + int(size(wildcards) / settings.shard_bytes))


def copying_threads(size):
    """Parts are joined on the job's own cores under every engine. More than these would only wait for the disk."""
    return lambda wildcards: min(CORES, 64, 1 + int(size(wildcards) / settings.shard_bytes / 8))


def resources_for(size, mb_per_thread=1000, mb_per_second=10):
    """What such a job asks for, if each of its threads needs so much memory and reads so fast. A retry asks for more."""

    def memory(wildcards, threads, attempt):
        # Most of what a worker holds grows with its shard, and the figure given is for 64 MB.
        shard = min(settings.shard_bytes, size(wildcards)) / 64e6
        needed = 1000 + mb_per_thread * threads * max(shard, 0.5) + (SPARK_JVM_MB if ENGINE == "spark" else 0)
        return round(needed * (1 + attempt) / 2)

    def minutes(wildcards, threads, attempt):
        small = size(wildcards) <= SMALL_BYTES
        # How many cores Spark will give is unknown, and a driver's slice of them may be thin.
        readers = 4 if ONLY_DRIVES and mb_per_thread else threads
        expected = size(wildcards) / 1e6 / mb_per_second / readers / 60
        limit = NODE.minutes / STEPS_IN_A_ROW if small else NODE.minutes
        # Under fifo, a driver spends its allocation waiting for the applications ahead of it.
        waiting = settings.spark.wait_minutes if ONLY_DRIVES and settings.spark.scheduling == "fifo" else 0
        return max(1, int(min(limit, waiting + ((3 if small else 15) + 3 * expected) * 2 ** (attempt - 1))))

    return {"mem_mb": memory, "runtime": minutes}


def ask_for_whole_cores():
    """On one machine, a job that mostly waits takes no core. Slurm refuses such a job."""
    if SUBMITS_JOBS or workflow.remote_exec:
        for each in workflow.rules:
            if not each.resources["_cores"].is_evaluable() and each.resources["_cores"].value == 0:
                each.resources["_cores"] = 1
