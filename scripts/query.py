from job import running

from dumpmill.wikidata.queries.running import run_queries

if __name__ == "__main__":
    with running(snakemake) as step:
        run_queries(step, snakemake.params.order, snakemake.params.queries)
