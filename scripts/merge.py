from job import paths, running

from dumpmill.wikipedia.merge import merge

if __name__ == "__main__":
    with running(snakemake):
        inputs = {name: paths(files) for name, files in snakemake.input.items()}
        merge(snakemake.params.order, inputs.pop("store"), inputs, snakemake.threads)
