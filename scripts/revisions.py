from pathlib import Path

from job import paths, running

from dumpmill.wikipedia.revisions import publish_revisions

if __name__ == "__main__":
    with running(snakemake) as step:
        publish_revisions(step, paths(snakemake.input.store), Path(snakemake.output[0]))
