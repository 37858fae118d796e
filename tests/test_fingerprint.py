import ast
import os
import shutil
import time
from pathlib import Path

import pytest

from dumpmill import fingerprint


def test_an_input_replaced_by_an_older_one_is_noticed(tmp_path):
    dump = tmp_path / "dump.xml"
    dump.write_text("new")
    before = fingerprint.of_input(str(dump))
    os.utime(dump, (1, 1))
    assert fingerprint.of_input(str(dump)) != before


def test_a_missing_input_has_a_fingerprint_too(tmp_path):
    assert fingerprint.of_input(f"{tmp_path}/none") == (f"{tmp_path}/none",)


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize(
    ("size", "place"), [(4, 3), (16_000_000, 1_234_567), (10**11, 0), (10**11, 10**11 // 2), (10**11, 10**11 - 1)]
)
def test_other_bytes_of_the_same_size_and_time_are_noticed(tmp_path, monkeypatch, size, place, settled):
    if settled:
        monkeypatch.setattr(fingerprint, "_SECONDS_TO_SETTLE", -1)
    stamps = []
    for byte in (b"a", b"b"):
        with (tmp_path / "dump").open("r+b" if stamps else "wb") as file:
            file.truncate(size)
            os.pwrite(file.fileno(), byte, place)
        os.utime(file.name, (1, 1))
        stamps.append(fingerprint.of_input(file.name))
        time.sleep(0.02 * settled)  # a tick of the file system's clock
    assert stamps[0] != stamps[1]


def test_a_copy_a_link_and_another_mode_are_the_same_input(tmp_path, monkeypatch):
    (tmp_path / "first").mkdir()
    monkeypatch.chdir(tmp_path / "first")
    (dump := tmp_path / "first/dump.xml").write_text("same")
    os.utime(dump, (5.5, 5.5))
    before = fingerprint.of_input("dump.xml")
    dump.chmod(0o400)
    (tmp_path / "link").hardlink_to(dump)
    assert fingerprint.of_input("dump.xml") == before
    monkeypatch.chdir(shutil.copytree(tmp_path / "first", tmp_path / "second"))
    os.utime("dump.xml", (5, 5))  # as tar and scp leave it
    assert fingerprint.of_input("dump.xml") == before


def test_a_pipe_and_a_folder_are_there_and_stay_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert [len(fingerprint.of_input(str(path))) for path in (tmp_path / "pipe", tmp_path)] == [3, 3]


def test_a_modules_fingerprint_follows_every_import_that_python_sees():
    for path in Path(fingerprint.__file__).parent.rglob("*.py"):
        names = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, path
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
        assert {name for name in names if name.startswith("dumpmill.")} <= set(fingerprint._imports(path)), path
