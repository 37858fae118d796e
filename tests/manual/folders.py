"""The folders that the manual's reader works in, with small files under the names that the pages use."""

import bz2
import gzip
import os
import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import yaml

import sailors
from dumpmill.webarchives.detection.sources import RELEASE
from mirrors import classic_run
from projects import CHECKOUT, DUMPMILL, Project
from wikis import dump_xml

DEMO = CHECKOUT / "config/demo"
BERLIN = {"Berlin": "'''Berlin''' is the capital of [[Germany]]. [[Category:Capitals]]"}


def served_files():
    """A dump site, and DBpedia's files."""
    articles = {"pages-articles-multistream.xml.bz2": bz2.compress(dump_xml(BERLIN, "simple"))}
    files = {
        str(path.relative_to(DEMO)): path.read_bytes() for path in (DEMO / "ontology.xml", *DEMO.glob("mappings/*"))
    }
    return files | classic_run("simplewiki", "20260101", articlesmultistreamdump=articles)


def clone(folder, url, **wikipedia):
    """A checkout with its environment activated. Its configuration is the shipped one, with every address at `url`."""
    project = Project(folder)
    for name in (".ci", "Makefile", "Snakefile", "cluster", "envs", "profiles", "rules", "scripts"):
        (folder / name).symlink_to(CHECKOUT / name)
    (folder / ".venv").symlink_to(sys.prefix)
    shutil.copytree(CHECKOUT / "config", folder / "config")
    config = yaml.safe_load((CHECKOUT / "config/config.yaml").read_bytes())
    config["download"]["mirrors"] = [url]
    config["wikipedia"] |= {"ontology": f"{url}/ontology.xml", "mappings": f"{url}/mappings/", **wikipedia}
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))
    # Without what `make test` tells its own children.
    # The make that runs the tests exports its flags and the variables that it was given.
    project.environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "ARGS"))}
    # The command is this checkout's, whatever is installed. .ci/test-install runs the one that pip makes.
    (command := folder / "bin/dumpmill").parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.join(DUMPMILL)} "$@"\n')
    command.chmod(0o755)
    project.environment["PATH"] = f"{command.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    return project


def add_inputs(folder, registry):
    samples = {
        "enwiki.xml.bz2": bz2.compress((DEMO / "enwiki.xml").read_bytes()),
        "dump.xml.bz2": bz2.compress(dump_xml(BERLIN)),
        "latest-all.json.gz": gzip.compress((DEMO / "wikidata.json").read_bytes()),
        "crawl/00000.warc.gz": (DEMO / "crawl.warc.gz").read_bytes(),
        "labels.nt": b'<a:Berlin> <a:label> "Berlin" .\n',
        "results/notes.txt": b"",
        "heights.csv": b"name,height\nAda,1.25\nBo,1.75\n",
    }
    # As a first run leaves it. The demo, and a run without a configuration, cannot be told of another address.
    for work in ("work", "demo/local/work"):
        samples[f"{work}/registry/tika-mimetypes-{RELEASE}.xml"] = registry.read_bytes()
    for name, content in samples.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def add_page_store(folder):
    """In place of the shipped configuration, a wiki that has been split."""
    (folder / "config/config.yaml").unlink()
    with chdir(folder):
        sailors.lay_out()
