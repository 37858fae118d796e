import pytest

from benchmarks.harness import BenchmarkError
from benchmarks.harness.publishing import publish

OWN, OTHER, END = "<!-- measured: query -->\n", "<!-- measured: page -->\n", "<!-- end -->\n"


@pytest.fixture
def published(tmp_path):
    (results := tmp_path / "results").mkdir()
    for name in ("query.md", "query-load.svg", "page-load.svg"):
        (results / name).write_text("new ×\n", "utf-8")

    def run(text):
        (tmp_path / "performance.md").write_text(text, "utf-8")
        publish("query", results, tmp_path)
        return (tmp_path / "performance.md").read_text("utf-8")

    return run


def test_only_the_subjects_table_and_plots_are_replaced(published, tmp_path):
    page = f"Words\n{OTHER}old\n{END}{OWN}%s\n{END}More words\n"
    assert published(page % "old") == page % "new ×"
    assert [path.name for path in (tmp_path / "plots").iterdir()] == ["query-load.svg"]


def test_a_page_without_the_marks_gets_them_once(published):
    assert published(published("Words\n")) == f"Words\n\n{OWN}new ×\n{END}"


@pytest.mark.parametrize("text", [f"{OWN}Words\n", f"{OWN}Words\n{OTHER}old\n{END}"])
def test_a_missing_end_costs_no_words(published, tmp_path, text):
    with pytest.raises(BenchmarkError, match="has no <!-- end -->"):
        published(text)
    assert (tmp_path / "performance.md").read_text() == text
