import gzip
import hashlib
import json
import shutil
from contextlib import closing

import pandas
import yaml

from dumpmill.engine import Settings, open_engine
from projects import CHECKOUT, Project, jobs, unpacked
from wikidata_samples import entity, line, mill, official, random_entities, snak, statement

EXAMPLES = CHECKOUT / "config/examples/queries"
ENTITIES = random_entities(7, 200)
DUMP = official(ENTITIES)
QUERIES = {
    "links": "links-per-entity",
    "top": "most-linked",
    "usage": "property-usage",
    "references": "references-per-statement",
}
EVERYTHING = {
    "rdf": ["truthy", "full"],
    "queries": {name: f"{EXAMPLES}/{file}.sql" for name, file in QUERIES.items()},
    "subsets": {"s": {"where": "P31:Q5", "formats": ["json.gz", "nt.gz", "csv"], "columns": ["id", "P31.label"]}},
}


def make(folder, **config):
    project = Project(folder, wikidata={"dump": "dump.json.gz", **EVERYTHING}, shard_mb=0.06, **config)
    (project.folder / "dump.json.gz").write_bytes(DUMP)
    return project


def test_spark_writes_what_the_local_engine_does(tmp_path, java):
    """Without Snakemake, so that all steps share one application."""
    subsets = {"subsets": EVERYTHING["subsets"] | {"near": {"where": "P279*:Q5", "referenced": "labels"}}}
    section = EVERYTHING | subsets | {"queries": {name: EVERYTHING["queries"][name] for name in ("links", "top")}}
    with closing(open_engine(Settings(threads=2, engine="spark"))) as spark:
        runs = [
            mill(tmp_path / name, DUMP, 0.2, engine=engine, **section) for name, engine in (("a", None), ("b", spark))
        ]
        assert "_application" in vars(spark)
    ours, theirs = (
        {str(path.relative_to(run.folder)): path.read_bytes() for path in run.folder.rglob("*.*")} for run in runs
    )
    assert ours.keys() == theirs.keys() >= {"queries/links.jsonl", "subsets/s.csv", "tables/terms/000001.parquet"}
    assert [name for name in ours if ours[name] != theirs[name]] == []


def test_a_change_redoes_only_what_it_affects(tmp_path):
    project = make(tmp_path, slices=2)
    project.config["wikidata"]["queries"] = {"usage": str(shutil.copy(EXAMPLES / "property-usage.sql", tmp_path))}
    assert jobs(project.run()) == {"prepare_wikidata": 1, "scan": 2, "merge_wikidata": 1, "query": 1}
    assert len(pandas.read_parquet(project.results / "wikidata/tables/entities").query("lexeme.isna()")) == len(
        ENTITIES
    )
    assert not list(project.work.rglob("*.gz"))
    (tmp_path / "property-usage.sql").write_text("SELECT count(*) AS n FROM terms")
    assert jobs(project.run("-n")) == {"query": 1}


def test_a_mistake_is_shown_before_any_work(tmp_path):
    project = Project(tmp_path, wikidata={"subsets": {"humans": {"where": "P31:Q5 && P18"}}})
    output = project.run("-n", succeeds=False)
    assert "wikidata.subsets.humans.where" in output and "    P31:Q5 && P18\n            ^" in output


def test_the_life_science_example_counts_references(tmp_path):
    section = yaml.safe_load((CHECKOUT / "config/examples/life-sciences.yaml").read_text())["wikidata"]
    queries = section["subsets"]["life-sciences"]["queries"]
    queries |= {name: str(CHECKOUT / path) for name, path in queries.items()}
    gene = entity("Q1", statement("P31", "Q2", references=[[snak("P248", "Q9")]]))
    dump = [gene, entity("Q2", statement("P279", "Q7187")), entity("Q3", statement("P31", "Q5"))]
    results = mill(tmp_path, dump, subsets=section["subsets"])
    assert results.rows("subsets/life-sciences/queries/references-per-statement.tsv")[1:] == [["Q1$0", "1"]]


def site(content=DUMP):
    """The newest folder has only lexemes so far."""
    folder, name = "wikidatawiki/entities", "wikidata-20260105-all.json.gz"
    return {
        f"{folder}/20260105/{name}": content,
        f"{folder}/20260105/wikidata-20260105-sha1sums.txt": f"{hashlib.sha1(DUMP).hexdigest()}  {name}\n".encode(),
        f"{folder}/20260107/wikidata-20260107-sha1sums.txt": b"0" * 40 + b"  wikidata-20260107-lexemes.json.gz\n",
    }


def from_mirror(folder, mirror, subset, stream=False):
    download = {"mirrors": [mirror.url], "stream": stream}
    return Project(folder, download=download, shard_mb=0.06, wikidata={"subsets": {"s": subset}})


def subset_of(project):
    return unpacked("s.gz", project.files("wikidata")["subsets/s.json.gz"]).splitlines()


ITEMS = [line(entity) for entity in ENTITIES if entity["type"] == "item"]


def test_fetch_downloads_the_latest_dump_and_the_run_needs_no_network(tmp_path, serve):
    mirror = serve(site())
    project = from_mirror(tmp_path, mirror, {"types": ["item"]})
    assert jobs(project.run("fetch")) == {"download_wikidata": 1, "fetch": 1}
    asked = len(mirror.requests)
    project.run()
    assert subset_of(project) == ITEMS and len(mirror.requests) == asked
    assert json.loads(project.files("wikidata")["source.json"])["date"] == "20260105"


def test_a_streamed_dump_leaves_no_copy_and_has_to_pass_its_checksum(tmp_path, serve):
    altered = DUMP[:4] + b"\1" + DUMP[5:]  # a time stamp, which gzip does not check
    assert gzip.decompress(altered)
    mirror = serve(site(altered))
    project = from_mirror(tmp_path, mirror, {"where": "~P9*:Q1 | id:Q1"}, stream=True)
    assert "did not arrive intact" in project.run(succeeds=False)
    mirror.files.update(site())
    assert "an extra pass" in project.run()
    assert subset_of(project) == ITEMS
    assert not [path for path in project.work.rglob("*") if "spool" in path.parts or path.suffix == ".gz"]


def test_a_preview_downloads_nothing_and_keeps_an_earlier_download(tmp_path, serve):
    project = from_mirror(tmp_path, serve(site()), {"limit": 3})
    earlier = project.work / "wikidata/dumps/20251229/dump"
    earlier.parent.mkdir(parents=True)
    earlier.touch()
    project.run()
    assert earlier.exists()
    assert subset_of(project) == ITEMS[:3]
    assert not list(project.work.rglob("wikidata-*.gz"))
