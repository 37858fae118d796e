from job import paths, running

from dumpmill.wikipedia.extract import extract

if __name__ == "__main__":
    with running(snakemake) as step:
        inputs = {name: paths(files) for name, files in snakemake.input.items()}
        extract(step, snakemake.params.order, snakemake.params.extractor, **inputs)
