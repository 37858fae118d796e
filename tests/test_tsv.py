import csv

from dumpmill.tsv import write_tsv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    write_tsv(tmp_path / "t.tsv", ["a"], [["=1+1"], ["@x"], ["-2+3"], ["-2.5"], [-4], ['tab\t"and"\nline']])
    with (tmp_path / "t.tsv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file, delimiter="\t")]
    assert cells == ["a", "'=1+1", "'@x", "'-2+3", "-2.5", "-4", 'tab\t"and"\nline']
