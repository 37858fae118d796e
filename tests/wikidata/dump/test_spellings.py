"""However valid JSON is spelled, the results are the same."""

import json
import random
import re

import pyarrow.parquet
import pytest

from dumpmill.errors import BadInput
from wikidata_samples import entity, line, mill, random_entities

# The order of these maps' keys is part of the data.
ORDERED = {"claims", "qualifiers", "snaks", "lemmas", "value"}


def respelled(value, chance, key=None):
    space = chance.choice(["", "", " ", "\t ", "\r"])
    if isinstance(value, dict) and value:
        keys = list(value) if key in ORDERED else chance.sample(list(value), len(value))
        members = (f"{respelled(each, chance)}{space}:{space}{respelled(value[each], chance, each)}" for each in keys)
        return f"{{{space}{f'{space},{space}'.join(members)}{space}}}"
    if isinstance(value, dict | list) and key != "value":
        return f"[{space}{f'{space},{space}'.join(respelled(each, chance) for each in value)}{space}]"
    if isinstance(value, str) and chance.random() < 0.2:
        return '"' + re.sub("....", r"\\u\g<0>", value.encode("utf-16-be").hex().upper()) + '"'
    return json.dumps(value, ensure_ascii=chance.random() < 0.5 or not isinstance(value, str))


def test_key_order_escapes_space_and_empty_maps_change_no_result(tmp_path):
    entities, chance = random_entities(5, 60), random.Random(0)
    for each in entities:  # a value of an unknown type is kept as it is written
        each |= json.loads(re.sub(r'\{"rgb".*?\}', "7", json.dumps(each)))
    odd = "[\r\n" + ",\r\n".join(respelled(each, chance) for each in entities) + "\r\n]"
    subset = {"where": "P31/P279*:Q5|P18", "languages": "de", "formats": "csv nt.gz", "columns": "id label P18 P3"}
    plain, other = (
        mill(tmp_path / name, dump, rdf="full", tables=True, subsets={"s": subset})
        for name, dump in (("plain", entities), ("odd", odd.encode()))
    )

    def content(results):
        tables = {
            table.name: sorted(map(str, pyarrow.parquet.read_table(table).to_pylist()))
            for table in (results.folder / "tables").iterdir()
        }
        graphs = [sorted(results.read(name).splitlines()) for name in ("rdf/full.nt.gz", "subsets/s.nt.gz")]
        return results.rows("subsets/s.csv"), graphs, tables

    assert content(plain) == content(other)
    assert len(plain.rows("subsets/s.csv")) > 10


@pytest.mark.parametrize("first", ["normalized", "curtimestamp", "requestid", "servedby"])
def test_the_api_may_say_something_before_the_entities(tmp_path, first):
    answer = line({first: "x", "entities": {"Q1": entity("Q1")}, "success": 1})
    assert mill(tmp_path, answer, subsets={"s": {}}).ids("s") == ["Q1"]


@pytest.mark.parametrize("layout", [b"[\n%b,\n%b]", b"[\n%b,%b\n]"])
def test_valid_json_with_other_lines_is_not_called_invalid(tmp_path, layout):
    with pytest.raises(BadInput, match="needs a line of its own"):
        mill(tmp_path, layout % (line(entity("Q1")), line(entity("Q2"))))
