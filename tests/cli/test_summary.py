import pytest

from dumpmill.cli import main
from dumpmill.errors import write_errors
from dumpmill.tsv import write_tsv


def finish(results, language, triples, errors=()):
    folder = results / "wikipedia" / language
    folder.mkdir(parents=True)
    write_errors(folder / "errors.tsv", errors)
    write_tsv(folder / "statistics.tsv", ("dataset", "triples"), triples.items())
    return folder


@pytest.fixture
def summarise(capsys):
    def rows(results):
        assert main(["summary", str(results)]) == 0
        return [line.split() for line in capsys.readouterr().out.splitlines()]

    return rows


def test_languages_stand_side_by_side(tmp_path, summarise):
    finish(tmp_path, "de", {"labels": 7}, errors=[("dump.xml", 9, "a page", "two\nlines")])
    finish(tmp_path, "en", {"labels": 1200, "redirects": 34})
    rows = summarise(tmp_path)
    assert ["labels", "7", "1,200"] in rows
    assert ["redirects", "34"] in rows
    totals = [(*row[:3], row[-1]) for row in rows if row and row[0].startswith("wikipedia/")]
    assert totals == [("wikipedia/de", "1", "7", "1"), ("wikipedia/en", "2", "1,234", "0")]


def test_many_languages_are_added_up(tmp_path, summarise):
    for language in ("de", "en", "fr", "ja", "no"):
        finish(tmp_path, language, {"labels": 3})
    assert ["labels", "15"] in summarise(tmp_path)


def test_names_are_shown_as_they_are(tmp_path, summarise):
    results = tmp_path / "[bold]:smile:"
    finish(results, "en", {"[red]labels": 1})
    rows = summarise(results)
    assert ["[red]labels", "1"] in rows
    assert rows[-1][-1] == str(results)


def test_an_unfinished_language_is_no_result(tmp_path, capsys):
    (finish(tmp_path, "en", {}) / "statistics.tsv").unlink()
    assert main(["summary", str(tmp_path)]) == 1
    assert capsys.readouterr().err == f"There are no finished results in {tmp_path}.\n"


def test_damaged_statistics_are_named(tmp_path, capsys):
    folder = finish(tmp_path, "en", {"labels": "many"})
    assert main(["summary", str(tmp_path)]) == 1
    assert capsys.readouterr().err.startswith(f"{folder / 'statistics.tsv'} should have the columns")
