from job import paths, running

from dumpmill.wikipedia.redirects import collect_redirects

if __name__ == "__main__":
    with running(snakemake) as step:
        order = snakemake.params.order
        collect_redirects(step, order.code, order.siteinfo, paths(snakemake.input.store))
