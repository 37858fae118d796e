include: "functions/recompress.smk"


wildcard_constraints:
    recompressed=one_of(RECOMPRESSED),


rule recompress:
    input:
        [f"<results>/recompress/{name}.bz2" for name in RECOMPRESSED],


rule recompress_file:
    """Write a file's content as the single stream that bzip2 would make of it."""
    output:
        "<results>/recompress/{recompressed}.bz2",
    log:
        "<logs>/recompress/{recompressed}.log",
    benchmark:
        "<benchmarks>/recompress/{recompressed}.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: threads_for(content_size)
    resources:
        **resources_for(content_size, mb_per_thread=300, mb_per_second=10),
    params:
        fingerprint=for_recompressed(lambda plan: plan.step.key),
        step=for_recompressed(lambda plan: plan.step),
        source=for_recompressed(lambda plan: plan.source),
        level=for_recompressed(lambda plan: plan.level),
        briefing=BRIEFING,
    script:
        "../scripts/recompress.py"
