from pathlib import Path

from job import running

from dumpmill.recompress.step import recompress

if __name__ == "__main__":
    with running(snakemake) as step:
        recompress(step.engine, snakemake.params.source, snakemake.params.level, Path(snakemake.output[0]))
