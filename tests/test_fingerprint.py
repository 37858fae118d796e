import os

from dumpmill import fingerprint


def test_an_input_replaced_by_an_older_one_is_noticed(tmp_path):
    dump = tmp_path / "dump.xml"
    dump.write_text("new")
    before = fingerprint.of_input(str(dump))
    os.utime(dump, (1, 1))
    assert fingerprint.of_input(str(dump)) != before


def test_a_missing_input_has_a_fingerprint_too(tmp_path):
    assert fingerprint.of_input(f"{tmp_path}/none") == (f"{tmp_path}/none",)
