rule fetch:
    """Download all that the configuration needs, so that the run itself needs no network."""
    input:
        DATE,
        [dump_downloads(plan) + page_props_download(plan) + copy_manifests(plan) for plan in LANGUAGES.values()],
        [f"<work>/webarchives/{name}/list/1of1.json" for name in COLLECTIONS],
        WIKIDATA_DOWNLOAD,


rule choose_date:
    """Settle one date for all languages, and set aside the results of another."""
    output:
        date_record(settings),
    log:
        "<logs>/choose_date.log",
    localrule: True
    conda:
        "../envs/dumpmill.yaml"
    threads: 1
    resources:
        **download_resources(lambda wildcards: 0, connections=1),
    params:
        fingerprint=DATE_REQUEST.wanted,
        request=DATE_REQUEST,
        step=plain_step("choose_date"),
        briefing=BRIEFING,
    script:
        "../scripts/choose_date.py"


rule list_dump:
    """Note the files and checksums of a language's dump, and get its siteinfo."""
    input:
        date_record(settings),
    output:
        "<work>/wikipedia/{language}/listing/1of1.json",
    log:
        "<logs>/wikipedia/{language}/list_dump.log",
    localrule: True
    conda:
        "../envs/dumpmill.yaml"
    threads: DOWNLOAD_THREADS
    resources:
        **download_resources(lambda wildcards: 0, connections=1),
    params:
        fingerprint="trusted",  # until a download doubts it
        step=for_language(lambda plan: plain_step(f"list_dump {plan.code}")),
        order=for_language(lambda plan: plan.order),
        briefing=BRIEFING,
    script:
        "../scripts/list_dump.py"


for kind, manifest, piece in [("dump", "{slice}", "{slice}"), ("page_props", "page_props/1of1", "1of1")]:

    rule:
        """Download a share of a language's files from all mirrors at once."""
        name:
            f"download_{kind}"
        input:
            rules.list_dump.output,
        output:
            f"<work>/wikipedia/{{language}}/downloads/{manifest}.json",
        log:
            f"<logs>/wikipedia/{{language}}/download_{kind}.{piece}.log",
        conda:
            "../envs/dumpmill.yaml"
        threads: DOWNLOAD_THREADS
        resources:
            **download_resources(download_size, connections_share),
        params:
            step=for_language(
                lambda plan, kind=kind: plain_step(
                    f"download_{kind} {plan.code}", plan.slices if kind == "dump" else 1
                )
            ),
            order=as_arrived(lambda plan: plan.order),
            kind=kind,
            briefing=BRIEFING,
        script:
            "../scripts/download.py"


# DBpedia's files are kept with the results, and are fetched anew with each date.
for kind, root, date in [("url", "<work>/downloads", []), ("dbpedia", f"{settings.state}/dbpedia", DATE)]:

    rule:
        """Copy an input that is given as a URL."""
        name:
            f"download_{kind}"
        input:
            date,
        output:
            f"{root}/{{key}}/manifest/1of1.json",
        log:
            f"<logs>/download_{kind}/{{key}}.log",
        wildcard_constraints:
            key="[0-9a-f]+",
        localrule: kind == "dbpedia"
        conda:
            "../envs/dumpmill.yaml"
        threads: DOWNLOAD_THREADS
        resources:
            **download_resources(lambda wildcards: 1e10, connections=1),
        params:
            step=lambda wildcards: plain_step(f"download {Path(COPIES[wildcards.key].location).name}"),
            wanted=lambda wildcards: COPIES[wildcards.key],
            briefing=BRIEFING,
        script:
            "../scripts/download_url.py"
