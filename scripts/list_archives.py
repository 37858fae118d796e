from job import running

from dumpmill.webarchives.layout import lay_out

if __name__ == "__main__":
    with running(snakemake) as step:
        lay_out(step, snakemake.params.order)
