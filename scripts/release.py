from job import running

from dumpmill.release.step import publish_release

if __name__ == "__main__":
    with running(snakemake) as step:
        publish_release(step, snakemake.params.order)
