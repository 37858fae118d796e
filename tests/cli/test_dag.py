import re
import shutil

import pytest
from lxml import etree

from projects import CHECKOUT, Project


def arrows_of_svg(svg):
    root = etree.fromstring(svg)
    labels = {node.findtext("{*}title"): node.findtext("{*}text") for node in root.iterfind(".//{*}g[@class='node']")}
    edges = (edge.findtext("{*}title").split("->") for edge in root.iterfind(".//{*}g[@class='edge']"))
    return {(labels[tail], labels[head]) for tail, head in edges}


def test_the_readmes_picture_is_true(tmp_path):
    if not shutil.which("dot"):
        pytest.skip("SVG needs Graphviz")
    (tmp_path / "config").symlink_to(CHECKOUT / "config")
    svg, _ = Project(tmp_path).dumpmill("dag", "--rules", "--configfile", "config/examples/everything.yaml")
    arrows = arrows_of_svg(svg.encode())
    assert ("split", "redirects") in arrows and ("split", "merge") not in arrows
    assert arrows == arrows_of_svg((CHECKOUT / "docs/rules.svg").read_bytes()), "run make picture"
    assert "(docs/rules.svg)" in (CHECKOUT / "README.md").read_text("utf-8")


def test_without_graphviz_the_jobs_are_drawn_in_mermaid(tmp_path):
    project = Project(tmp_path)
    for program in ("bash", "which"):
        (tmp_path / program).symlink_to(shutil.which(program))
    project.environment["PATH"] = str(tmp_path)
    (tmp_path / "config.yaml").write_text("wikipedia: {languages: [en, de], datasets: labels}")
    assert "Graphviz" in project.dumpmill("dag", "--output", "dag.svg")[1]
    chart = (tmp_path / "dag.mmd").read_text()
    labels = dict(re.findall(r'(n\d+)\("(.*)"\)', chart))
    arrows = {(labels[tail], labels[head]) for tail, head in re.findall(r"(n\d+) --> (n\d+)", chart)}
    assert chart.startswith("flowchart") and not (tmp_path / "dag.svg").exists()
    assert {("split de", "extract_page de"), ("choose_date", "list_dump en")} <= arrows
