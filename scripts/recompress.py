from pathlib import Path

from dumpmill.recompress.step import recompress
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        recompress(step.engine, snakemake.params.source, snakemake.params.level, Path(snakemake.output[0]))
