from job import paths, running

if __name__ == "__main__":
    with running(snakemake) as step:
        # Numba loads a quarter faster in a process that `running` has set up.
        from dumpmill.wikidata.prepare import prepare_within
        from dumpmill.wikidata.scan import scan

        order, plan, inputs = snakemake.params.order, snakemake.params.prepare, paths(snakemake.input)
        scan(step, order, prepare_within(step, plan, order, inputs) if plan else inputs)
