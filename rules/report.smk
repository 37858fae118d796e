include: "functions/report.smk"


report: "report.rst"


rule report:
    """Make one page of the statistics that the other jobs left."""
    input:
        [f"<results>/wikipedia/{code}/{STATISTICS}" for code in LANGUAGES],
        revision_tables(),
        rules.webarchives.input,
        rules.wikidata.input,
        rules.recompress.input,
    output:
        report(f"<results>/{REPORT}", category="Report"),
    log:
        "<logs>/report.log",
    localrule: True  # a queue would take longer than the job
    conda:
        "../envs/dumpmill.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        fingerprint=REPORT_STEP.key,
        step=REPORT_STEP,
        order=REPORT_ORDER,
        briefing=BRIEFING,
    script:
        "../scripts/report.py"
