from job import running

from dumpmill.wikidata.dump.mirrors import download_dump

if __name__ == "__main__":
    with running(snakemake) as step:
        download_dump(step, snakemake.params.order, snakemake.params.folder, snakemake.params.copies)
