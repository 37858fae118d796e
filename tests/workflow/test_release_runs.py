import bz2
import shutil
import subprocess

from projects import Project, jobs
from published import labels, write_language
from wikis import dump_xml, towns


def test_the_target_release(tmp_path):
    wikipedia = {"languages": ["en"], "dumps": {"en": "en.xml", "de": "absent.xml"}, "datasets": "labels"}
    project = Project(tmp_path / "a 'b' {é}", wikipedia=wikipedia, report={"compare_with": "old"})
    (project.folder / "en.xml").write_bytes(dump_xml(towns(5)))
    write_language(project.folder / "old", "de", {"labels": labels("a")})

    assert "No release was made, because de is missing, unlike in old" in project.run("release", succeeds=False)
    assert not (project.results / "wikipedia").exists()

    project.config["release"] = {"may_shrink": "de"}
    project.run("release")
    folder, released = project.results / "release", project.files("release")
    check = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    subprocess.run([*check, "--strict", "-c", "SHA256SUMS"], cwd=folder, check=True)
    assert b"rdf-schema#label" in bz2.decompress(released["generic/labels/2026.01.01/labels_lang=en.ttl.bz2"])
    assert jobs(project.run("release", "--dry-run")) == {}

    wikipedia["languages"].append("de")
    assert "No release was made, because de is missing." in project.run("release", succeeds=False)
    assert project.files("release") == released
