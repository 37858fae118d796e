"""Runs that cannot finish, on one machine."""

from projects import Project
from wikis import dump_xml, towns

# Appended to the package's copy of step.py.
FAULT = """
import os

_sound = _run_shard

def _run_shard(function, folder, *rest):
    if Path("faulty").exists() and "extract" in folder and len(storage.names_in(f"{folder}/records")) >= 4:
        os.kill(os.getpid(), 9)
    return _sound(function, folder, *rest)
"""


def project_in(folder, **config):
    section = {"languages": ["en"], "dumps": {"en": "en.xml"}, "datasets": ["labels"]}
    project = Project(folder, shard_mb=0.03, wikipedia=section, **config)
    (folder / "en.xml").write_bytes(dump_xml(towns(300)))
    return project


def test_a_killed_pool_worker_is_the_last_word_and_finished_shards_are_kept(tmp_path):
    project = project_in(tmp_path, log_level="error")
    with (project.own_source() / "engine/step.py").open("a") as module:
        module.write(FAULT)
    (tmp_path / "faulty").touch()
    output = project.run(succeeds=False)
    heading, cause, log, advice = output.splitlines()[-4:]
    assert heading == "1 job failed:" and cause.startswith("  extract_page en: A worker process was killed")
    assert log == "    Log: work/logs/wikipedia/en/extract_page.1of1.log" and "same command again" in advice
    assert "; shards: " not in output and not project.files("wikipedia")

    (tmp_path / "faulty").unlink()
    project.config["log_level"] = "info"
    assert "shards were finished before" in project.run()
    assert b"labels\t" in project.files("wikipedia")["en/statistics.tsv"]
