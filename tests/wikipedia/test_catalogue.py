import pytest

from dumpmill.wikipedia.catalogue import DATASETS, select
from projects import CHECKOUT


@pytest.mark.parametrize("prefix", ["", ".", "org.dbpedia.extraction.mappings."])
def test_extractor_classes_stand_for_their_datasets(prefix):
    chosen = select((f"{prefix}ArticleTemplatesExtractor", f"{prefix}LabelExtractor", "labels"))
    assert [dataset.name for dataset in chosen] == ["labels", "article-templates", "article-templates-nested"]


def test_all_has_every_dataset_of_the_framework(corpus):
    names = {path.name.partition(".")[0] for path in corpus.glob("wikipedia/reference/*/*")}
    assert names - {dataset.name for dataset in select(("all",))} == set()


def test_every_dataset_is_documented():
    page = (CHECKOUT / "docs/datasets.md").read_text("utf-8")
    assert [name for name in DATASETS if f"`{name}`" not in page] == []
