from dumpmill.webarchives.layout import lay_out
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        lay_out(step, snakemake.params.order)
