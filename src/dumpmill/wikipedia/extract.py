"""The step that makes one extractor's datasets in a single pass over the page store."""

import importlib
import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dumpmill.engine import Step
from dumpmill.wikipedia import ledger
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.catalogue.model import Dataset, Extractor
from dumpmill.wikipedia.dump.store import StoreShard, open_store, read_pages
from dumpmill.wikipedia.order import Order
from dumpmill.wikipedia.redirects import template_redirects
from dumpmill.wikipedia.site import describe_site
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.writer import DatasetWriter

log = logging.getLogger(__name__)

DatasetFunction = Callable[[Article], Iterable[Triple]]


def extract(
    step: Step, order: Order, extractor: Extractor, store: Sequence[Path], redirects: Sequence[Path] = ()
) -> None:
    published = ledger.read_ledger(order)
    functions = {}
    for dataset in order.datasets_of(extractor):
        if ledger.keep(order, dataset, published.get(dataset.name), step.folder):
            log.info("%s is up to date", dataset.name)
        else:
            functions[dataset] = load(dataset)
    pages = open_store(store)
    wiki = Wiki(describe_site(order.code, pages.header, order.siteinfo), template_redirects(redirects))
    task = partial(_extract_shard, wiki, functions, order.formats, extractor.reads_text)
    step.finish(step.run(task, pages.shards) if functions else [])


def load(dataset: Dataset) -> DatasetFunction:
    function: DatasetFunction = getattr(importlib.import_module(dataset.module), dataset.function.partition(":")[2])
    return function


def _extract_shard(
    wiki: Wiki,
    functions: dict[Dataset, DatasetFunction],
    formats: Sequence[str],
    reads_text: bool,
    shard: StoreShard,
    prefix: str,
) -> dict[str, Any]:
    writers = {dataset: DatasetWriter(prefix, dataset.name, formats) for dataset in functions}
    by_namespace: dict[int, list[tuple[DatasetFunction, DatasetWriter]]] = {}
    for dataset, function in functions.items():
        for namespace in dataset.namespaces:
            by_namespace.setdefault(namespace, []).append((function, writers[dataset]))
    for batch in read_pages(shard, by_namespace, reads_text):
        for page in batch:
            article = Article(page, wiki)
            for function, writer in by_namespace[page.namespace]:
                writer.add(article, function(article))
    return {"datasets": {dataset.name: writer.close() for dataset, writer in writers.items()}}
