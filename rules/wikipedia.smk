import re

from dumpmill.wikipedia.datasets import EXTRACTORS
from dumpmill.wikipedia.plan import by_files, plan_languages

with plain_errors():
    LANGUAGES = plan_languages(settings)


def one_of(languages):
    return "|".join(map(re.escape, languages)) or "$^"


def for_language(pick):
    """An input, parameter or resource that is picked from the plan of the job's language."""
    return lambda wildcards: pick(LANGUAGES[wildcards.language])


def manifests(step, plan):
    return [f"{WORK}/wikipedia/{plan.code}/{step}/{name}.json" for name in slice_names(plan.slices)]


def extractor_inputs(extractor):
    def inputs(wildcards):
        files = {"store": manifests("split", LANGUAGES[wildcards.language])}
        if extractor.knows_templates:
            files["redirects"] = [f"{WORK}/wikipedia/{wildcards.language}/redirects/1of1.json"]
        return files

    return inputs


def merge_inputs(wildcards):
    plan = LANGUAGES[wildcards.language]
    extracted = {each.name: manifests(f"extract_{each.name}", plan) for each in plan.extractors}
    return {"store": manifests("split", plan), **extracted}


def shard_threads(wildcards):
    return min(CORES, LANGUAGES[wildcards.language].shards)


def shard_memory(wildcards, threads):
    return 1000 + 1000 * threads


wildcard_constraints:
    language=one_of(LANGUAGES),


rule wikipedia:
    input:
        [f"{RESULTS}/wikipedia/{code}/{name}" for code, plan in LANGUAGES.items() for name in plan.files],


rule split:
    """Decompress and parse a dump once, into a Parquet page store."""
    output:
        WORK + "/wikipedia/{language}/split/{slice}.json",
    log:
        LOGS + "/wikipedia/{language}/split.{slice}.log",
    benchmark:
        BENCHMARKS + "/wikipedia/{language}/split.{slice}.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: shard_threads
    resources:
        mem_mb=shard_memory,
    params:
        fingerprint=for_language(lambda plan: plan.split.key),
        step=for_language(lambda plan: plan.split),
        order=for_language(lambda plan: plan.order),
        settings=settings,
    script:
        "../scripts/split.py"


rule redirects:
    """Find the template that each template redirect leads to."""
    input:
        store=for_language(lambda plan: manifests("split", plan)),
    output:
        WORK + "/wikipedia/{language}/redirects/1of1.json",
    log:
        LOGS + "/wikipedia/{language}/redirects.log",
    benchmark:
        BENCHMARKS + "/wikipedia/{language}/redirects.tsv"
    conda:
        "../envs/dumpmill.yaml"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        fingerprint=for_language(lambda plan: plan.redirects.key),
        step=for_language(lambda plan: plan.redirects),
        order=for_language(lambda plan: plan.order),
        settings=settings,
    script:
        "../scripts/redirects.py"


for extractor in EXTRACTORS:

    rule:
        """Make the datasets that share one pass over the pages."""
        name:
            f"extract_{extractor.name}"
        input:
            unpack(extractor_inputs(extractor)),
        output:
            temp(WORK + "/wikipedia/{language}/extract_" + extractor.name + "/{slice}.json"),
        log:
            LOGS + "/wikipedia/{language}/extract_" + extractor.name + ".{slice}.log",
        benchmark:
            BENCHMARKS + "/wikipedia/{language}/extract_" + extractor.name + ".{slice}.tsv"
        conda:
            "../envs/dumpmill.yaml"
        threads: shard_threads
        resources:
            mem_mb=shard_memory,
        params:
            fingerprint=for_language(lambda plan, extractor=extractor: plan.extract(extractor).key),
            step=for_language(lambda plan, extractor=extractor: plan.extract(extractor)),
            order=for_language(lambda plan: plan.order),
            extractor=extractor,
            settings=settings,
        script:
            "../scripts/extract.py"


# A rule's outputs are fixed, so languages whose overrides ask for other files get a rule of their own.
for number, (files, codes) in enumerate(by_files(LANGUAGES).items(), 1):

    rule:
        """Join the parts into the language's results, and free them."""
        name:
            "merge" if number == 1 else f"merge_{number}"
        input:
            unpack(merge_inputs),
        output:
            [RESULTS + "/wikipedia/{language}/" + name for name in files],
        log:
            LOGS + "/wikipedia/{language}/merge.log",
        benchmark:
            BENCHMARKS + "/wikipedia/{language}/merge.tsv"
        wildcard_constraints:
            language=one_of(codes),
        priority: 1
        conda:
            "../envs/dumpmill.yaml"
        threads: 1
        resources:
            mem_mb=1000,
        params:
            fingerprint=for_language(lambda plan: plan.merge.key),
            step=for_language(lambda plan: plan.merge),
            order=for_language(lambda plan: plan.order),
            settings=settings,
        script:
            "../scripts/merge.py"
