import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dumpmill.errors import DumpmillError
from dumpmill.query import store as stores
from dumpmill.query.store import open_store
from published import labels, write_language


@pytest.fixture
def file(tmp_path):
    return write_language(tmp_path, "en", {"labels": labels("a", "b")}, ["nt"]) / "labels.nt"


@pytest.fixture
def loads(monkeypatch):
    calls, load = [], stores._load
    monkeypatch.setattr(stores, "_load", lambda *arguments: (calls.append(arguments), load(*arguments)))
    return calls


def texts(*files, triples=0):
    with open_store(dict.fromkeys(files, triples), files[0].parent / "stores") as store:
        return sorted(quad.object.value for quad in store)


def folders(file):
    return [path.suffix for path in (file.parent / "stores").glob("*/")]


def test_it_is_loaded_again_only_when_the_content_changes(file, loads):
    assert texts(file) == texts(file) == ["a", "b"]
    file.touch()
    assert texts(file) == ["a", "b"] and len(loads) == 1
    file.write_text(file.read_text().replace('"b"', '"c"'))
    assert texts(file) == ["a", "c"] and len(loads) == 2
    assert folders(file) == [""]


def test_a_blank_node_keeps_its_name(file):
    file.write_text("<a:a> <a:b> _:0f3a .\n")
    assert texts(file) == ["0f3a"]


def test_each_choice_keeps_its_store(file, loads):
    (other := file.with_name("other.nt")).write_text('<a:a> <a:b> "z" .')
    assert [texts(file), texts(file, other), texts(file)] == [["a", "b"], ["a", "b", "z"], ["a", "b"]]
    assert len(loads) == 2


def test_a_store_in_use_outlives_its_results(file):
    with open_store({file: 2}, file.parent / "stores") as old:
        file.write_text("")
        assert texts(file) == []
        assert len(old) == 2 and folders(file) == ["", ""]


def test_several_at_once_load_it_once(file, loads):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(texts, [file] * 4)) == [["a", "b"]] * 4
    assert len(loads) == 1


def test_a_load_that_is_killed_leaves_nothing_that_passes_for_a_store(file):
    killed = """if True:
        import os, pathlib, sys
        from dumpmill.query import store
        def first_line_only(path, quads):
            yield path.read_bytes().splitlines(keepends=True)[0]
            os.kill(os.getpid(), 9)
        store.read_statements = first_line_only
        file = pathlib.Path(sys.argv[1])
        store.open_store({file: 2}, file.parent / "stores").__enter__()
    """
    assert subprocess.run([sys.executable, "-c", killed, file]).returncode == -9
    assert folders(file) == [".draft"]
    assert texts(file) == ["a", "b"] and folders(file) == [""]


def test_files_that_change_during_the_load_are_not_taken(file, monkeypatch):
    def rewritten(path, quads):
        yield path.read_bytes()
        path.write_text("")

    monkeypatch.setattr(stores, "read_statements", rewritten)
    with pytest.raises(DumpmillError, match="changed while it was being loaded"):
        texts(file)
    assert folders(file) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"<a:a> <a:b> <a:c> .\n<a:a> oops .\n"), r"other\.nt\.gz, line 2: "),
        (gzip.compress(b"<a:a> <a:b> <a:c> .\n" * 9)[:-12], r"other\.nt\.gz: cannot read .* at byte"),
    ],
    ids=["syntax", "truncated"],
)
def test_damage_is_named_with_its_place(file, content, message):
    (other := file.with_name("other.nt.gz")).write_bytes(content)
    with pytest.raises(DumpmillError, match=message):
        texts(file, other)
    assert folders(file) == []


def test_what_the_disk_cannot_hold_is_refused_at_once(file):
    with pytest.raises(DumpmillError, match=r"needs about [\d,.]+ GB .* choose fewer results"):
        texts(file, triples=10**15)
