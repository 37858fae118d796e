from wikidata_samples import entity, mill, statement

DUMP = [entity("Q1", statement("P31", "Q5")), entity("Q2", statement("P31", "Q6"))]


def names(results, *folders):
    return {f"{folder}/{path.name}" for folder in folders for path in (results.folder / folder).iterdir()}


def test_a_rerun_sets_aside_what_is_no_longer_right(tmp_path):
    sql = tmp_path / "q.sql"
    sql.write_text("SELECT count(*) FROM entities")
    subsets = {"a": {"where": "P31:Q5", "formats": "csv json"}, "b": {"formats": "json"}, "gone": {"formats": "json"}}
    results = mill(tmp_path, DUMP, subsets=subsets, queries={"q": str(sql)})
    (results.folder / "subsets/mine.txt").touch()

    sql.write_text("SELECT list(entity) FROM entities")
    subsets = {"a": {"where": "P31:Q6", "formats": "csv"}, "b": {"formats": "csv"}}
    mill(tmp_path, DUMP, subsets=subsets, queries={"q": str(sql)})
    current = {"subsets/a.csv", "subsets/b.csv", "subsets/mine.txt"}
    assert names(results, "subsets", "queries") == current | {"subsets/b.json", "subsets/gone.json", "queries/q.jsonl"}
    assert b"Q1" in results.read("outdated/subsets/a.json")

    mill(tmp_path, DUMP, subsets=subsets, limit=1)
    assert names(results, "subsets", "queries", "tables") == current


def test_a_result_that_is_now_the_input_stays(tmp_path):
    first = mill(tmp_path, DUMP, subsets={"a": {}})
    second = mill(tmp_path, first.folder / "subsets/a.json.gz", subsets={"b": {"where": "P31:Q6"}})
    assert (second.ids("a"), second.ids("b")) == (["Q1", "Q2"], ["Q2"])
