include: "functions/webarchives.smk"


wildcard_constraints:
    collection=one_of(COLLECTIONS),


rule webarchives:
    input:
        [file for name in COLLECTIONS for file in collection_results(name)],


rule list_archives:
    """Get the registry, find the collection's files, and share the new ones out into shards."""
    output:
        "<work>/webarchives/{collection}/list/1of1.json",
    log:
        "<logs>/webarchives/{collection}/list.log",
    benchmark:
        "<benchmarks>/webarchives/{collection}/list.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: copying_threads(archive_size)
    resources:
        **resources_for(archive_size, mb_per_thread=100, mb_per_second=10000),
    params:
        fingerprint=for_collection(lambda plan: plan.listing_fingerprint),
        step=for_collection(lambda plan: plan.listing),
        order=for_collection(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/list_archives.py"


rule profile_archives:
    """Detect the type of each record in the shards that have no profile yet."""
    input:
        listing="<work>/webarchives/{collection}/list/1of1.json",
    output:
        "<work>/webarchives/{collection}/profile/{slice}.json",
    log:
        "<logs>/webarchives/{collection}/profile.{slice}.log",
    benchmark:
        "<benchmarks>/webarchives/{collection}/profile.{slice}.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: threads_for(archive_size)
    resources:
        **resources_for(archive_size, mb_per_thread=500, mb_per_second=20),
    params:
        fingerprint=for_collection(lambda plan: plan.profile_fingerprint),
        step=for_collection(lambda plan: plan.profile),
        order=for_collection(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/profile_archives.py"


rule merge_archives:
    """Add the shards' counts up into the collection's results."""
    input:
        listing="<work>/webarchives/{collection}/list/1of1.json",
        profiles=profile_manifests,
    output:
        collection_outputs(),
    log:
        "<logs>/webarchives/{collection}/merge.log",
    benchmark:
        "<benchmarks>/webarchives/{collection}/merge.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: copying_threads(archive_size)
    resources:
        **resources_for(archive_size, mb_per_thread=200, mb_per_second=1000),
    params:
        fingerprint=for_collection(lambda plan: plan.merge_fingerprint),
        step=for_collection(lambda plan: plan.merge),
        order=for_collection(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/merge_archives.py"
