import gzip
import math

import numpy as np
import pandas
import pytest

from caps import capped
from dumpmill.cli import main
from dumpmill.describe import describe
from dumpmill.engine import Settings
from dumpmill.errors import DumpmillError


def frame(texts):
    chance = np.random.default_rng(0)
    spread = np.where(chance.random(9000) < 0.1, np.nan, chance.normal(1e9, 3, 9000))
    return pandas.DataFrame({"name": chance.choice(texts, 9000), "count": chance.zipf(2, 9000), "spread": spread})


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "tsv from a spreadsheet": lambda table, path: table.to_csv(
        path, sep="\t", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "gzip": lambda table, path: path.write_bytes(gzip.compress(table.to_csv(index=False).encode())),
    "parquet": lambda table, path: table.to_parquet(path, row_group_size=2000),
}


@pytest.mark.parametrize("shard_bytes", [50_000, 64_000_000])
@pytest.mark.parametrize("texts", [["a", "b, c", 'd"'], ["a", "1,2\n3,4,5\n"]], ids=["lines", "line feeds in cells"])
@pytest.mark.parametrize("kind", WRITERS)
def test_it_agrees_with_pandas(tmp_path, kind, texts, shard_bytes):
    table = frame(texts)
    WRITERS[kind](table, tmp_path / "table")
    found = describe(str(tmp_path / "table"), settings=Settings(shard_bytes=shard_bytes))
    assert list(found) == ["count", "spread"]
    for name, summary in found.items():
        assert summary == pytest.approx(tuple(table[name].describe()), rel=1e-7)
        assert summary.median == pytest.approx(table[name].median(), rel=1e-15)


def test_text_and_empty_columns_have_only_a_count(tmp_path):
    (tmp_path / "t.csv").write_text("\na;b;c\nx;;5\n\n;;\ny;;")
    a, b, c = describe(str(tmp_path / "t.csv"), ["a", "b", "c"]).values()
    assert (a.count, b.count, c.count, c.median) == (2, 0, 1, 5)
    assert math.isnan(a.mean) and math.isnan(b.max) and math.isnan(c.std)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("m\n1\n", "no column named n; its columns are m"),
        ("n\n" + "1\n" * 600_000 + "many\n", "line 600,002: the column n holds 'many'"),
        ("n,m\n1,2\n3\n", "line 3: Expected 2 columns"),
        ('sep=,\nm,n\n"a\nb",1\n\n3\n', "line 6: Expected 2 columns"),
        ("Sales\n\nm,n\n1,2\n", "line 3: .* title"),
        ('m,n\nx,7\ny,"1,234"\n', "column n holds '1,234'"),
        ("n\n1\n2\n?\n", "column n holds '[?]'"),
        ("n\n\uff11\n\uff12\n", "column n holds '\uff11'"),
        ("m, n\nx, 1\u00a0200\n", "column n holds ' 1"),
        ("m;n\n1,5;4.500\n2;12\n", "column n holds '4.500'"),
        ("m;n\na;1.500\nb;2.500\nc;750\n", "column n holds '1.500'.* thousands"),
    ],
    ids=[
        "empty",
        "unknown column",
        "late text",
        "short row",
        "row after breaks",
        "title",
        "thousands",
        "early text",
        "other digits",
        "padded thousands",
        "points",
        "only points",
    ],
)
def test_bad_input_is_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(DumpmillError, match=rf"t\.csv.*{message}"):
        describe(str(tmp_path / "t.csv"), ["n"], Settings(shard_bytes=500_000))


def test_a_spreadsheets_title_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("Sales,,\na,b,c\nx,1,2\n")
    with pytest.raises(DumpmillError, match="not a title"):
        describe(str(tmp_path / "t.csv"))


def test_a_header_below_many_blank_lines_is_no_row(tmp_path):
    (tmp_path / "t.csv").write_text("\n" * 100 + "a\nx\n")
    assert describe(str(tmp_path / "t.csv"), settings=Settings(shard_bytes=50))["a"].count == 1


@pytest.mark.parametrize("table", ["a\n1\n", "a,b\n1,2\n", "a;b\r\n1;2\r\n"])
def test_a_line_of_spaces_is_no_header(tmp_path, table):
    (tmp_path / "t.csv").write_text(f"\ufeff \n\t\r\n{table}")
    assert describe(str(tmp_path / "t.csv"))["a"].count == 1


def test_an_endless_row_is_refused(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"n\n1\n") + gzip.compress(b"1" * 10**7, 1) * 200)
    with pytest.raises(DumpmillError, match="longer than 50 MB"):
        capped(describe, str(tmp_path / "t.csv.gz"), (), Settings(), memory_mb=1500)


def test_the_command_describes_a_folder(tmp_path, capsys):
    for number in range(2):
        pandas.DataFrame({"n": [number, 10]}).to_parquet(tmp_path / f"{number}.parquet")
    assert main(["describe", str(tmp_path), "n", "--cores", "1"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["count", "4"] in rows and ["mean", "5.25"] in rows and ["25%", "0.75"] in rows


@pytest.mark.parametrize(
    "content",
    [
        "a;n\nx;1\ny;2,5\nz;10",
        "\ufeffsep=;\r\na;n\r\nx;1\r\ny;2.5\r\nz;10\r\n",
        "a|n\rx|1\ry|2.5\rz|10\r",
        "sep=|\na|n\nx|1\ny|2.5\nz|10\n",
        "a, n ,\nx, 1,\n  \ny, 2.5,\nz, 10,\n",
        "a, n\nw, NA\nx, 1\nv, \ny, 2.5\nz, 10\n",
        "a | n    \nx | 1    \ny | 2.5  \nw | null \nz | 10   \nv |    NA\n",
        pytest.param("a, n\nx, 1\n" + "w,\n" * 200_000 + "v, N/A\ny, 2.5\nz, 10\n", id="late NA"),
    ],
)
def test_a_spreadsheets_conventions_are_followed(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content.encode())
    [(name, summary)] = describe(str(tmp_path / "t.csv")).items()
    assert (name, summary.count, summary.mean, summary.median) == ("n", 3, 4.5, 2.5)


@pytest.mark.parametrize(("content", "warning"), [("x,1\ny,2\n", "header"), ('m,n\n1,"1,234"\n', "n holds '1,234'")])
def test_numbers_that_do_not_count_are_pointed_out(tmp_path, caplog, content, warning):
    (tmp_path / "t.csv").write_text(content)
    describe(str(tmp_path / "t.csv"))
    assert warning in caplog.text


def test_a_shard_of_many_values_is_counted_in_portions(tmp_path, monkeypatch):
    monkeypatch.setattr("dumpmill.describe._HELD_VALUES", 1)
    table = frame(["a"])
    WRITERS["parquet"](table, tmp_path / "table")
    found = describe(str(tmp_path / "table"), ["spread"], Settings())
    assert found["spread"] == pytest.approx(tuple(table["spread"].describe()), rel=1e-7)


def test_the_command_shows_large_quartiles_whole(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("n\n1000000000001\n1000000000002\n1000000000003\n")
    assert main(["describe", str(tmp_path / "t.csv"), "--cores", "1"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["min", "1000000000001"] in rows and ["25%", "1000000000001.5"] in rows
