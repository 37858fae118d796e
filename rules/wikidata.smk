include: "functions/wikidata.smk"


rule wikidata:
    input:
        wikidata_results(WIKIDATA.files + WIKIDATA.table_folders + WIKIDATA.query_files) if WIKIDATA else [],


if WIKIDATA_DOWNLOAD:

    rule download_wikidata:
        """Find the weekly dump on the mirrors, and download it unless it is streamed or only previewed."""
        output:
            WIKIDATA_DOWNLOAD,
        log:
            "<logs>/wikidata/download.log",
        benchmark:
            "<benchmarks>/wikidata/download.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: 0  # it mostly waits
        resources:
            mem_mb=1000,
            runtime=min(NODE.minutes, 2880 if WIKIDATA.downloads else 10),
            mirror_connections=settings.download.connections,
        params:
            fingerprint=WIKIDATA.download.key,
            step=WIKIDATA.download,
            order=lambda wildcards: WIKIDATA.order,
            folder=WIKIDATA.download_folder,
            copies=WIKIDATA.downloads,
            briefing=BRIEFING,
        script:
            "../scripts/download_wikidata.py"


if WIKIDATA:

    rule prepare_wikidata:
        """Make the dump fit to be cut, and find closures, previews and referenced entities."""
        input:
            WIKIDATA_DOWNLOAD,
        output:
            "<work>/wikidata/prepare/1of1.json",
        log:
            "<logs>/wikidata/prepare.log",
        benchmark:
            "<benchmarks>/wikidata/prepare.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: pass_threads(json_size)
        resources:
            **pass_resources(json_size, passes=2),
        params:
            fingerprint=WIKIDATA.prepare.key,
            step=WIKIDATA.prepare,
            order=lambda wildcards: WIKIDATA.order,
            briefing=BRIEFING,
        script:
            "../scripts/prepare_wikidata.py"

    rule scan:
        """Read the dump once for every subset, RDF file and table."""
        input:
            rules.prepare_wikidata.output if WIKIDATA.prepares_apart else WIKIDATA_DOWNLOAD,
        output:
            temp("<work>/wikidata/scan/{slice}.json"),
        log:
            "<logs>/wikidata/scan.{slice}.log",
        benchmark:
            "<benchmarks>/wikidata/scan.{slice}.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: pass_threads(json_slice_size)
        resources:
            **pass_resources(json_slice_size, passes=1),
        params:
            fingerprint=WIKIDATA.scan.key,
            step=WIKIDATA.scan,
            prepare=None if WIKIDATA.prepares_apart else WIKIDATA.prepare,
            order=lambda wildcards: WIKIDATA.order,
            briefing=BRIEFING,
        script:
            "../scripts/scan.py"

    rule merge_wikidata:
        """Add labels and normalised values, join the parts into the results, and free them."""
        input:
            [f"<work>/wikidata/scan/{name}.json" for name in slice_names(WIKIDATA.slices)],
        output:
            wikidata_results(WIKIDATA.files),
            [directory(folder) for folder in wikidata_results(WIKIDATA.table_folders)],
        log:
            "<logs>/wikidata/merge.log",
        benchmark:
            "<benchmarks>/wikidata/merge.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: threads_for(json_size)
        resources:
            **resources_for(json_size, mb_per_thread=600, mb_per_second=200),
        params:
            fingerprint=WIKIDATA.merge.key,
            step=WIKIDATA.merge,
            order=lambda wildcards: WIKIDATA.order,
            briefing=BRIEFING,
        script:
            "../scripts/merge_wikidata.py"


if WIKIDATA and WIKIDATA.query_files:

    rule query:
        """Run the SQL files over the tables, and the SPARQL files over the RDF."""
        input:
            wikidata_results(WIKIDATA.files + WIKIDATA.table_folders),
        output:
            wikidata_results(WIKIDATA.query_files),
        log:
            "<logs>/wikidata/query.log",
        benchmark:
            "<benchmarks>/wikidata/query.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: threads_for(json_size)
        resources:
            **resources_for(json_size, mb_per_thread=2000, mb_per_second=100),
        params:
            fingerprint=WIKIDATA.query.key,
            step=WIKIDATA.query,
            order=lambda wildcards: WIKIDATA.order,
            queries=lambda wildcards: WIKIDATA.queries,
            briefing=BRIEFING,
        script:
            "../scripts/query.py"
