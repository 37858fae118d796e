from pathlib import Path

import pytest

import dumpmill
from dumpmill.wikipedia.lookup import index
from sailors import PAGES, lay_out

MANY = PAGES | {f"{word} {number}": word for word in ("Zürich", "東京", "Abbey", "😀") for number in range(9)}


@pytest.fixture
def sorted_wiki(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(index, "MOST_UNSORTED_PAGES", 0)
    monkeypatch.setattr(index, "_BLOCK_TITLES", 4)
    lay_out(MANY, shard_bytes=2000)
    return dumpmill.open_wiki("en")


def test_a_sorted_index_finds_every_page(sorted_wiki):
    assert {title: sorted_wiki.page(title, follow=False).text for title in MANY} == MANY
    assert [sorted_wiki.find(title) for title in ("!", "Abbey", "😁")] == [None] * 3
    with pytest.raises(dumpmill.DumpmillError, match="did you mean 'Orvale'"):
        sorted_wiki.page("Rovale")


def test_it_is_sorted_once_for_each_store(sorted_wiki, caplog):
    caplog.clear()
    dumpmill.open_wiki("en")
    assert not caplog.records
    Path("work/wikipedia/en/split").rename("earlier")
    lay_out({"Newcomer": "x"})
    assert dumpmill.open_wiki("en").page("Newcomer").text == "x"
    assert len(list(Path("work/wikipedia/en/titles/parts").iterdir())) == 1
