from job import running

from dumpmill.wikipedia.sources.steps import list_dump

if __name__ == "__main__":
    with running(snakemake) as step:
        list_dump(step, snakemake.params.briefing.config, snakemake.params.order)
