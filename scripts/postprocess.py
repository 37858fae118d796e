from job import paths, running

from dumpmill.wikipedia.postprocess.step import postprocess

if __name__ == "__main__":
    with running(snakemake) as step:
        inputs = {name: paths(files) for name, files in snakemake.input.items()}
        postprocess(step, snakemake.params.order, **inputs)
