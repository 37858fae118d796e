"""Runs of very many shards or jobs with next to nothing in each, so that only the overhead is left."""

import itertools
from pathlib import Path

from benchmarks.harness import DEMO, Bench
from benchmarks.inputs import webarchives, wikipedia
from benchmarks.inputs.workloads import Config, archive_config, wiki_config
from dumpmill.wikipedia.sources.sets import database_of, sets

_SHARD_MB = 0.002


def wiki(bench: Bench, shards: int, datasets: str) -> Config:
    dump = bench.generated("tiny.xml", wikipedia.write_dump, [DEMO / "enwiki.xml"], shards * _SHARD_MB, False)
    return wiki_config(bench, {"en": dump}, datasets) | {"shard_mb": _SHARD_MB}


def wikis(bench: Bench, count: int) -> Config:
    return wiki_config(bench, {code: small_wiki(bench, code, 0.01) for code in sets()["all"][:count]})


def small_wiki(bench: Bench, code: str, megabytes: float) -> Path:
    return bench.generated(f"{code}wiki.xml", _write_renamed, code, megabytes)


def wikidata(bench: Bench, shards: int, products: Config) -> Config:
    dump = bench.generated("tiny.json", _write_entities, shards * _SHARD_MB)
    return {"wikidata": {"dump": str(dump), **products}, "shard_mb": _SHARD_MB}


def archives(bench: Bench, shards: int) -> Config:
    crawl = bench.generated("tiny.warc", _write_records, shards * _SHARD_MB)
    return archive_config(bench, crawl) | {"shard_mb": _SHARD_MB}


def _write_renamed(path: Path, code: str, megabytes: float) -> None:
    wikipedia.write_dump(path, [DEMO / "enwiki.xml"], megabytes, False)
    text = path.read_bytes().replace(b"<dbname>enwiki", f"<dbname>{database_of(code)}".encode(), 1)
    path.write_bytes(text.replace(b"//en.wikipedia", f"//{code}.wikipedia".encode(), 1))


def _write_entities(path: Path, megabytes: float) -> None:
    entity = (
        '{"type":"item","id":"Q%d","labels":{"en":{"language":"en","value":"Someone"}},"claims":{"P31":[{"mainsnak":'
        '{"snaktype":"value","property":"P31","datavalue":{"value":{"entity-type":"item","id":"Q5"},'
        '"type":"wikibase-entityid"},"datatype":"wikibase-item"},"type":"statement","id":"Q%d$1","rank":"normal"}]}}\n'
    )
    with path.open("w") as file:
        file.writelines(entity % (number, number) for number in range(10, int(megabytes * 1e6 / (len(entity) + 6))))


def _write_records(path: Path, megabytes: float) -> None:
    numbers = itertools.count()
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            page = webarchives.http(b"<!DOCTYPE html><title>Tides</title>".ljust(600))
            file.write(webarchives.warc_record(b"https://harbour.example/%d" % next(numbers), page))
