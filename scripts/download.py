from dumpmill.download.site import DumpSite
from dumpmill.wikipedia.sources.steps import download_dump, download_page_props
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        site = DumpSite(snakemake.params.settings.download, snakemake.resources.mirror_connections)
        {"dump": download_dump, "page_props": download_page_props}[snakemake.params.kind](
            step, site, snakemake.params.order
        )
