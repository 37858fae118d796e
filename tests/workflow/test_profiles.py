"""What the profiles plan, on a machine without Slurm."""

import re
import shutil

import pytest

from projects import CHECKOUT, Project


@pytest.fixture
def project(tmp_path):
    section = {"languages": ["en"], "dumps": {"en": "en.xml"}, "datasets": ["labels"]}
    project = Project(tmp_path, spark={"master": "spark://127.0.0.1:1"}, wikipedia=section)
    with (tmp_path / "en.xml").open("wb") as sparse:
        sparse.truncate(100_000_000_000)
    (tmp_path / "bin").mkdir()
    for program in ("bash", "which"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    project.environment["PATH"] = str(tmp_path / "bin")
    return project


@pytest.mark.parametrize(("profile", "asked"), [("profiles/slurm", (32, 33000, 30)), ("cluster", (1, 3500, 140))])
def test_a_large_split_asks_for_cores_unless_it_only_drives_spark(project, profile, asked):
    output = project.run("--profile", CHECKOUT / profile, "--cores", "32", "-n")
    job = re.search(r"rule split:.*?resources:[^\n]*", output, re.DOTALL)[0]
    numbers = dict(re.findall(r"(\w+)[=:] ?(\d+)\b", job))
    assert tuple(int(numbers.get(name, 1)) for name in ("threads", "mem_mb", "runtime")) == asked


def test_a_large_machine_finds_the_redirects_beside_the_links(project):
    project.config = {"wikipedia": {"languages": ["en"], "dumps": {"en": "en.xml"}}}
    threads = dict(re.findall(r"rule (\w+):(?:\n .*)*?\n +threads: (\d+)", project.run("--cores", "256", "-n")))
    assert [threads[rule] for rule in ("split", "extract_links", "redirects")] == ["256", "248", "8"]


def test_the_cluster_profile_says_that_there_is_no_slurm(project):
    output = project.run("--profile", CHECKOUT / "cluster", succeeds=False)
    assert output.splitlines()[-1].startswith("This profile sends jobs to Slurm, and there is no sbatch here;")
