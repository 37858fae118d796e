from job import running

from dumpmill.wikipedia.plan import plan_languages
from dumpmill.wikipedia.sources.steps import choose_date

if __name__ == "__main__":
    with running(snakemake):
        config = snakemake.params.briefing.config
        orders = [plan.order for plan in plan_languages(config).values() if plan.inputs.from_mirrors]
        choose_date(config, snakemake.params.request, orders)
