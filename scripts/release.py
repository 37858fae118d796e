from dumpmill.release.step import publish_release
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        publish_release(step, snakemake.params.order)
