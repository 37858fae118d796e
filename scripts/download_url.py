from job import running

from dumpmill.download.urls import copy_url

if __name__ == "__main__":
    with running(snakemake) as step:
        copy_url(step, snakemake.params.wanted, snakemake.params.briefing.config.download.contact)
