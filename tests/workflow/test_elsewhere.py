"""Plain Snakemake, outside the checkout."""

import re
import subprocess
import sys

from projects import CHECKOUT, jobs
from wikis import dump_xml, towns


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_the_manuals_module_feeds_another_workflow(tmp_path):
    manual = (CHECKOUT / "docs/command-line.md").read_text("utf-8")
    (tmp_path / "Snakefile").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    section = "{languages: en, dumps: {en: en.xml}, datasets: labels}"
    (tmp_path / "theirs.yaml").write_text(f"greeting: hello\ndumpmill:\n  wikipedia: {section}")
    (tmp_path / "en.xml").write_bytes(dump_xml({"Orvale": "A town.", "Wendale": "A valley."}))
    done = snakemake(tmp_path, "--configfile", "theirs.yaml")
    assert done.returncode == 0, done.stdout
    assert int((tmp_path / "labels.txt").read_text()) == 2

    (tmp_path / "en.xml").write_bytes(dump_xml(towns(3))[:-99])
    assert re.search(
        r"1 job failed:\n  split en: .*truncated", snakemake(tmp_path, "--configfile", "theirs.yaml").stdout
    )


def test_config_needs_no_file(tmp_path):
    done = snakemake(tmp_path, "--snakefile", CHECKOUT / "Snakefile", "-n", "--config", "wikipedia={languages: [de]}")
    assert jobs(done.stdout)["split"] == 1
