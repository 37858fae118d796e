from pathlib import Path

from dumpmill.wikipedia.revisions import publish_revisions
from job import paths, running

if __name__ == "__main__":
    with running(snakemake) as step:
        publish_revisions(step, paths(snakemake.input.store), Path(snakemake.output[0]))
