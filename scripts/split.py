from dumpmill.wikipedia.dump.split import split_dump
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        order = snakemake.params.order
        split_dump(step, order.code, order.dumps, order.siteinfo)
