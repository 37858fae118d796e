from job import running

from dumpmill.download.site import DumpSite
from dumpmill.wikipedia.sources.steps import download_dump, download_page_props, trusting_listing

if __name__ == "__main__":
    config, order = snakemake.params.briefing.config, snakemake.params.order
    with running(snakemake) as step, trusting_listing(config, order.code):
        site = DumpSite(config.download, snakemake.resources.mirror_connections)
        {"dump": download_dump, "page_props": download_page_props}[snakemake.params.kind](step, site, order)
