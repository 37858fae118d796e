from snakemake.utils import min_version

min_version("9.27")


# A file given with --configfile replaces the shipped one, instead of being merged with it.
if not workflow.config_settings.configfiles:

    configfile: "config/config.yaml"


include: "rules/common.smk"
include: "rules/functions/resources.smk"
include: "rules/wikipedia.smk"
include: "rules/webarchives.smk"
include: "rules/wikidata.smk"
include: "rules/download.smk"


rule all:
    default_target: True
    input:
        rules.wikipedia.input,
        rules.webarchives.input,
        rules.wikidata.input,


onstart:
    hold_results()
