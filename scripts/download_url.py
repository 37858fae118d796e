from dumpmill.download.urls import copy_url
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        copy_url(step, snakemake.params.wanted, snakemake.params.settings.download.contact)
