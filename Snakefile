from snakemake.utils import min_version

from dumpmill.project import folder_file

min_version("9.27")


# A file given with --configfile replaces the folder's own, instead of being merged with it.
if not workflow.config_settings.configfiles and folder_file():

    configfile: folder_file()


include: "rules/common.smk"
include: "rules/functions/resources.smk"
include: "rules/functions/batches.smk"
include: "rules/functions/scheduling.smk"
include: "rules/functions/lifecycle.smk"
include: "rules/wikipedia.smk"
include: "rules/webarchives.smk"
include: "rules/wikidata.smk"
include: "rules/recompress.smk"
include: "rules/download.smk"
include: "rules/release.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.wikipedia.input,
        rules.webarchives.input,
        rules.wikidata.input,
        rules.recompress.input,
        rules.report.output,


compare_fingerprints()
ask_for_whole_cores()
group_small_languages()
hold_folders()
know_python_scripts()


onstart:
    begin_run()


onsuccess:
    end_run()
    report_recovery()


onerror:
    end_run()
    explain_missing_release()
    report_failures()
    sys.exit(list_failures(log))
