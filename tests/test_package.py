import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dumpmill import __version__
from dumpmill.cli.workflow import workflow_folder

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def files_under(folder):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not re.search(r"(^|/)(\.|__pycache__/)", name)}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source distribution, so that one is whole too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_a_checkout_is_its_own_workflow():
    assert workflow_folder() == ROOT


def test_the_wheel_carries_the_workflow_and_all_data(wheel):
    wanted = {f"dumpmill/{name}" for name in files_under(ROOT / "src/dumpmill")} | {"dumpmill/workflow/Snakefile"}
    for folder in ("config", "envs", "profiles", "rules", "scripts"):
        wanted |= {f"dumpmill/workflow/{folder}/{name}" for name in files_under(ROOT / folder)}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_the_installed_wheel_runs_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / 'it\'s {site} "packagés"'
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run(site / "bin/dumpmill", "--version", **outside) == f"dumpmill {__version__}"

    find = "from dumpmill.cli.workflow import workflow_folder; print(workflow_folder())"
    workflow = Path(run(sys.executable, "-c", find, **outside))
    assert workflow == site / "dumpmill/workflow"

    arguments = workflow / "config/demo/dewiki.xml", "--datasets", "labels"
    assert re.search(r"wikipedia/de +done", run(site / "bin/dumpmill", "run", *arguments, **outside))


def test_every_dependency_is_pinned_and_no_index_is_named():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    extras = (line for extra in PROJECT["optional-dependencies"].values() for line in extra)
    for wanted in map(Requirement, [*PROJECT["dependencies"], *extras]):
        pinned = versions.get(canonicalize_name(wanted.name))
        assert pinned and pinned in wanted.specifier, f"{wanted} is not pinned; run make constraints"


@pytest.mark.parametrize(
    ("python", "sentence"),
    [
        ("exit 1", "dumpmill needs Python 3.11 or newer"),
        ('case "$2" in *ensurepip*) exit 1;; esac', "cannot make virtual environments"),
    ],
)
def test_make_install_says_what_is_missing(tmp_path, python, sentence):
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    unfit = tmp_path / "unfit python"
    unfit.write_text(f"#!/bin/sh\n{python}\n")
    unfit.chmod(0o755)
    done = subprocess.run(["make", "install", f"PYTHON={unfit}"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert sentence in done.stderr
    assert not (tmp_path / ".venv").exists()
