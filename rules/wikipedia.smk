include: "functions/wikipedia.smk"
include: "functions/download.smk"


wildcard_constraints:
    language=one_of(LANGUAGES),


rule wikipedia:
    input:
        DATE,
        [f"<results>/wikipedia/{code}/{name}" for code, plan in LANGUAGES.items() for name in plan.files],
        revision_tables(),


rule page_stores:
    """All that `dumpmill page` and `open_wiki` need. Finished datasets do not ask for a deleted one again."""
    input:
        DATE,
        [manifests("split", plan) for plan in LANGUAGES.values()],


rule split:
    """Decompress and parse a dump once, into a Parquet page store."""
    input:
        for_language(dump_downloads),
    output:
        "<work>/wikipedia/{language}/split/{slice}.json",
    log:
        "<logs>/wikipedia/{language}/split.{slice}.log",
    benchmark:
        "<benchmarks>/wikipedia/{language}/split.{slice}.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: split_threads
    resources:
        **split_resources(),
    params:
        fingerprint=for_language(lambda plan: plan.split.key),
        step=as_arrived(lambda plan: plan.split),
        order=as_arrived(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/split.py"


rule revisions:
    """Put the revisions that split saw into one table."""
    input:
        store=for_language(lambda plan: manifests("split", plan)),
    output:
        "<results>/wikipedia/{language}/revisions.parquet",
    log:
        "<logs>/wikipedia/{language}/revisions.log",
    benchmark:
        "<benchmarks>/wikipedia/{language}/revisions.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: threads_for(xml_size)
    resources:
        **resources_for(xml_size, mb_per_second=1000),
    params:
        fingerprint=for_language(lambda plan: plan.revisions.key),
        step=as_arrived(lambda plan: plan.revisions),
        briefing=BRIEFING,
    script:
        "../scripts/revisions.py"


rule redirects:
    """Find the template that each template redirect leads to."""
    input:
        store=for_language(lambda plan: manifests("split", plan)),
    output:
        "<work>/wikipedia/{language}/redirects/1of1.json",
    log:
        "<logs>/wikipedia/{language}/redirects.log",
    benchmark:
        "<benchmarks>/wikipedia/{language}/redirects.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: redirects_threads()
    resources:
        **resources_for(whole_xml_size, mb_per_thread=200, mb_per_second=1000),
    params:
        fingerprint=for_language(lambda plan: plan.redirects.key),
        step=as_arrived(lambda plan: plan.redirects),
        order=as_arrived(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/redirects.py"


rule ontology:
    """Parse DBpedia's ontology once for all languages."""
    input:
        of_ontology(lambda plan: plan.inputs.ontology.copy.manifest if plan.inputs.ontology.copy else []),
    output:
        f"{settings.state}/ontology/1of1.json",
    log:
        "<logs>/ontology.log",
    benchmark:
        "<benchmarks>/ontology.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: 1
    resources:
        **resources_for(lambda wildcards: 2e6, mb_per_thread=0),
    params:
        fingerprint=of_ontology(lambda plan: plan_ontology(settings, plan.inputs.ontology).key),
        step=of_ontology(lambda plan: plan_ontology(settings, plan.as_arrived().inputs.ontology)),
        location=of_ontology(lambda plan: plan.inputs.ontology.location),
        briefing=BRIEFING,
    script:
        "../scripts/ontology.py"


for extractor in EXTRACTORS:

    rule:
        """Make the datasets that share one pass over the pages."""
        name:
            f"extract_{extractor.name}"
        input:
            for_language(copy_manifests),
            unpack(extractor_inputs(extractor)),
        output:
            temp(f"<work>/wikipedia/{{language}}/extract_{extractor.name}/{{slice}}.json"),
        log:
            f"<logs>/wikipedia/{{language}}/extract_{extractor.name}.{{slice}}.log",
        benchmark:
            f"<benchmarks>/wikipedia/{{language}}/extract_{extractor.name}.{{slice}}.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: extractor_threads(extractor)
        resources:
            **resources_for(xml_size),
        params:
            fingerprint=for_language(lambda plan, extractor=extractor: plan.extract(extractor).key),
            step=as_arrived(lambda plan, extractor=extractor: plan.extract(extractor)),
            order=as_arrived(lambda plan: plan.order),
            extractor=extractor,
            briefing=BRIEFING,
        script:
            "../scripts/extract.py"


rule postprocess:
    """Resolve redirects, check types and make whatever else needs the whole wiki."""
    input:
        for_language(page_props_download),
        unpack(postprocess_inputs),
    output:
        temp("<work>/wikipedia/{language}/postprocess/1of1.json"),
    log:
        "<logs>/wikipedia/{language}/postprocess.log",
    benchmark:
        "<benchmarks>/wikipedia/{language}/postprocess.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: threads_for(whole_xml_size)
    resources:
        **resources_for(whole_xml_size),
    params:
        fingerprint=for_language(lambda plan: plan.postprocess.key),
        step=as_arrived(lambda plan: plan.postprocess),
        order=as_arrived(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/postprocess.py"


# A rule's outputs are fixed, so languages whose overrides ask for other files get a rule of their own.
for number, (files, codes) in enumerate(by_files(LANGUAGES).items(), 1):

    rule:
        """Join the parts into the language's results, and free them."""
        name:
            "merge" if number == 1 else f"merge_{number}"
        input:
            unpack(merge_inputs),
        output:
            [f"<results>/wikipedia/{{language}}/{name}" for name in files],
        log:
            "<logs>/wikipedia/{language}/merge.log",
        benchmark:
            "<benchmarks>/wikipedia/{language}/merge.tsv"
        wildcard_constraints:
            language=one_of(codes),
        priority: 1
        conda:
            "../envs/dumpmill.yaml"
        threads: copying_threads(whole_xml_size)
        resources:
            **resources_for(whole_xml_size, mb_per_thread=0, mb_per_second=200),
        params:
            fingerprint=for_language(lambda plan: plan.merge.key),
            step=as_arrived(lambda plan: plan.merge),
            order=as_arrived(lambda plan: plan.order),
            briefing=BRIEFING,
        script:
            "../scripts/merge.py"
