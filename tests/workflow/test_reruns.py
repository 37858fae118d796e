"""What a run may reuse after a kill, a replaced input, a damaged result or another run."""

import os
import shutil
import signal

from archives import Results
from killing import SUBJECTS, Watched, campaign
from projects import CHECKOUT, Project, jobs
from servers import wait_until
from wikidata_samples import entity, official
from wikis import dump_xml, towns

ILSA = {"Ilsa": "{{Infobox scientist|birth_place=[[Town 1]]}}"}
LABELS = 200
MAPPED = "wikipedia/en/mappingbased-objects-uncleaned.nt"


def swap(path, old, new):
    """The file keeps its size, and its time."""
    content, status = path.read_bytes(), path.stat()
    assert old in content and len(old) == len(new)
    path.write_bytes(content.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def kill_at(watched, place):
    run = watched.start()
    next(change for change in watched.changes(run) if place in change.path)
    os.killpg(run.pid, signal.SIGKILL)
    watched.wait(run)


def labels_in(folder, dump="en.xml", **config):
    section = {"languages": ["en"], "dumps": {"en": dump}, "datasets": ["labels"], "formats": ["nt"]}
    project = Project(folder, shard_mb=0.03, wikipedia=section, **config)
    if not (folder / dump).exists():
        (folder / dump).write_bytes(dump_xml(towns(100)))
    return project


def test_a_few_kills_change_no_byte(tmp_path):
    campaign(labels_in(tmp_path), kills=3, seed="4")


def test_a_rerun_waits_until_no_job_of_a_killed_snakemake_is_left(tmp_path):
    with Watched(labels_in(tmp_path)) as watched:
        run = watched.start()
        job = next(change.process for change in watched.changes(run) if "/split/parts/" in change.path)
        os.kill(job, signal.SIGSTOP)
        run.kill()
        watched.wait(run)
        rerun = watched.start()
        wait_until(lambda: "Waiting for the jobs of a killed run" in watched.output or rerun.poll() is not None)
        assert rerun.poll() is None
        os.kill(job, signal.SIGCONT)
        watched.wait(rerun)
        assert rerun.returncode == 0
        assert watched.results()["wikipedia/en/labels.nt"].count(b"\n") == LABELS


def test_a_mapping_the_ontology_and_a_dump_that_are_replaced_after_a_kill(tmp_path):
    section = {"ontology": "ontology.xml", "mappings": "mappings", "datasets": ["mappingbased-objects-uncleaned"]}
    project = labels_in(tmp_path)
    project.config["wikipedia"] |= section
    shutil.copy(CHECKOUT / "config/demo/ontology.xml", tmp_path)
    shutil.copytree(CHECKOUT / "config/demo/mappings", tmp_path / "mappings")
    (tmp_path / "en.xml").write_bytes(dump_xml(ILSA | towns(1)))
    with Watched(project) as watched:
        kill_at(watched, "results/wikipedia/en/.")
    swap(tmp_path / "mappings/Mapping_en.xml", b"birth_place", b"place_birth")
    assert jobs(project.run("--dry-run")) == {"extract_mappings": 1, "merge": 1}
    swap(tmp_path / "mappings/Mapping_en.xml", b"birthPlace", b"cradleTown")
    swap(tmp_path / "ontology.xml", b"irthPlace", b"radleTown")
    swap(tmp_path / "ontology.xml", b":BradleTown", b":CradleTown")
    swap(tmp_path / "en.xml", b"birth_place", b"place_birth")
    project.run()
    assert b"/cradleTown> <http://dbpedia.org/resource/Town_1>" in (project.results / MAPPED).read_bytes()


def test_code_that_is_edited_after_a_kill(tmp_path):
    project = labels_in(tmp_path)
    source = project.own_source()
    with Watched(project) as watched:
        kill_at(watched, "extract_page/.1of1.json")
    swap(module := source / "wikipedia/extractors/page.py", b"RDFS.label", b"RDFS.title")
    module.touch()  # or Python itself would run its cached bytecode
    project.run()
    assert project.files("wikipedia")["en/labels.nt"].count(b"#title>") == LABELS


def test_a_registry_that_is_replaced_after_a_kill_and_a_truncated_table(tmp_path):
    project = SUBJECTS["webarchives"](tmp_path, "local")
    with Watched(project) as watched:
        kill_at(watched, "profile/.1of1.json")
    swap(tmp_path / "registry.xml", b"application/pdf", b"application/fdp")
    project.run()
    results = Results(project.results / "webarchives/crawl")
    whole = results.records
    assert {"application/pdf", "application/fdp"} & {*results.column("detected")} == {"application/fdp"}
    table = next(results.folder.glob("records/*.parquet"))
    table.chmod(0o644)
    os.truncate(table, 10)
    project.run()
    assert results.records == whole


def test_a_list_of_ids_that_is_replaced_after_a_kill(tmp_path):
    subset = {"ids": "ids.txt", "formats": ["csv"], "columns": ["id"]}
    project = Project(tmp_path, wikidata={"dump": "dump.json.gz", "subsets": {"s": subset}})
    (tmp_path / "dump.json.gz").write_bytes(official([entity("Q11"), entity("Q12")]))
    (tmp_path / "ids.txt").write_text("Q11\n")
    with Watched(project) as watched:
        kill_at(watched, "scan/.1of1.json")
    swap(tmp_path / "ids.txt", b"Q11", b"Q12")
    project.run()
    assert project.files("wikidata")["subsets/s.csv"].split() == [b"id", b"Q12"]


def test_a_truncated_result_is_made_again_from_another_folder(tmp_path):
    dump = str(tmp_path / "en.xml")
    first = labels_in(tmp_path / "first", dump)
    first.run()
    whole = first.files("wikipedia")
    os.truncate(first.results / "wikipedia/en/labels.nt", 100)
    second = labels_in(tmp_path / "second", dump, results="../first/results", work="../first/work")
    assert jobs(second.run()) == {"extract_page": 1, "merge": 1}
    assert first.files("wikipedia") == whole


def test_a_second_run_that_shares_either_folder_is_refused_before_it_plans(tmp_path):
    first = labels_in(tmp_path / "first")
    with Watched(first) as watched:
        run = watched.start()
        next(change for change in watched.changes(run) if "/split/parts/" in change.path)
        os.killpg(run.pid, signal.SIGSTOP)
        for key in ("results", "work"):
            output = labels_in(tmp_path / key, **{key: f"../first/{key}"}).run(succeeds=False)
            assert f"Another run is writing to ../first/{key};" in output and "Building DAG" not in output
        os.killpg(run.pid, signal.SIGCONT)
        watched.wait(run)
        assert run.returncode == 0
        assert watched.results()["wikipedia/en/labels.nt"].count(b"\n") == LABELS
