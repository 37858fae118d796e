include: "functions/release.smk"


rule release:
    """Lay out the Wikipedia datasets for publishing, with checksums and a VoID description."""
    input:
        release_inputs,
    output:
        f"{settings.state}/release/{RELEASE.receipt.name}",
    log:
        "<logs>/release.log",
    benchmark:
        "<benchmarks>/release.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: threads_for(release_size)
    resources:
        **resources_for(release_size, mb_per_thread=300, mb_per_second=10),
    params:
        fingerprint=lambda wildcards: plan_release(settings, RELEASE).key,
        step=lambda wildcards: plan_release(settings, RELEASE),
        order=lambda wildcards: RELEASE,
        briefing=BRIEFING,
    script:
        "../scripts/release.py"
