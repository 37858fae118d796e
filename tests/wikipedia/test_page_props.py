import bz2
import gzip

import pyarrow.parquet as pq
import pytest

from dumpmill.errors import BadInput, DumpmillError
from dumpmill.wikipedia import page_props

HEADER = b"-- MariaDB dump 10.19\nDROP TABLE IF EXISTS `page_props`;\nCREATE TABLE `page_props` (\n `pp_page` int\n);\n"
FOOTER = b"/*!40000 ALTER TABLE `page_props` ENABLE KEYS */;\n\n-- Dump completed on 2026-01-01  1:02:03\n"
ROWS = [
    b"(1,'defaultsort','(9,\\'wikibase_item\\',\\'Q9\\'); \xff',NULL)",
    b"(1,'wikibase_item','Q42',NULL)",
    b"(2,'wikibase-badge-Q17437796','',NULL)",
    b"(5000000000,'wikibase_item','q7')",
]
ITEMS = [{"id": 1, "item": "Q42"}, {"id": 5_000_000_000, "item": "Q7"}]


def dump(rows=ROWS, gap=b""):
    return HEADER + b"INSERT INTO `page_props` VALUES " + gap + (b"," + gap).join(rows) + b";\n" + FOOTER


@pytest.fixture
def items(tmp_path):
    def read(content):
        (tmp_path / "props.sql").write_bytes(content)
        page_props.write_items(str(tmp_path / "props.sql"), str(tmp_path / "items.parquet"))
        return pq.read_table(tmp_path / "items.parquet").to_pylist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        dump(),
        dump(gap=b"\n"),
        b"\xef\xbb\xbf" + dump(gap=b"\n").replace(b"\n", b"\r\n"),
        gzip.compress(dump()),
        bz2.compress(dump()),
        dump().removeprefix(HEADER).removesuffix(FOOTER),
    ],
    ids=["one line", "a line a row", "BOM and CRLF", "gzip", "bzip2", "statements alone"],
)
def test_layouts(items, content):
    assert items(content) == ITEMS


def test_an_empty_table_has_no_items(items):
    assert items(HEADER + FOOTER) == []


def test_no_row_is_lost_between_blocks(items, monkeypatch):
    monkeypatch.setattr(page_props, "_BLOCK_BYTES", 1)
    found = items(dump([b"(%d,'wikibase_item','Q%d',NULL)" % (page, page * 3) for page in range(120_000)]))
    assert found == [{"id": page, "item": f"Q{page * 3}"} for page in range(120_000)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dump().removesuffix(FOOTER), "truncated"),
        (dump().removeprefix(HEADER)[:120], "truncated"),
        (gzip.compress(dump())[:-20], "truncated"),
        (dump().replace(b"page_props", b"langlinks"), "it holds the table langlinks"),
        (b"<html>Not found</html>", "no SQL dump"),
        (b"", "no SQL dump"),
    ],
    ids=["between statements", "in a row", "gzip", "other table", "web page", "empty"],
)
def test_a_bad_file_is_named_and_leaves_nothing(items, tmp_path, content, cause):
    with pytest.raises(BadInput, match=rf"props\.sql: .*{cause}"):
        items(content)
    assert not (tmp_path / "items.parquet").exists()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DumpmillError, match=r"absent\.sql: there is no such file"):
        page_props.write_items(str(tmp_path / "absent.sql"), str(tmp_path / "items.parquet"))
