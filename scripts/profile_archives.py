from job import paths, running

from dumpmill.webarchives.profile import profile

if __name__ == "__main__":
    with running(snakemake) as step:
        profile(step, snakemake.params.order, paths(snakemake.input))
