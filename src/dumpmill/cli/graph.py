"""The workflow as a picture. Unlike Snakemake's own, it comes out the same every time, and is coloured by subject."""

import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from dumpmill.cli.jobs import unit_of

_COLOURS = {"wikipedia": "#dbeafe", "webarchives": "#fef3c7", "wikidata": "#dcfce7", "recompress": "#f3e8ff"}
_SHARED_COLOUR = "#f1f5f9"
_INK = "#1e293b"


class Node(NamedTuple):
    subject: str
    lines: tuple[str, ...]
    """A rule's name and the values of wildcards, none of which can hold markup."""
    finished: bool


Graph = dict[Node, list[Node]]
"""What each node needs."""


def graph_of(dag: Any, rules: bool) -> Graph:
    def node(job: Any) -> Node:
        lines = (job.name,) if rules else (job.name, *(value for value in job.wildcards if value != "1of1"))
        return Node(unit_of(job).partition("/")[0], lines, not rules and not dag.needrun(job))

    needs: dict[Node, set[Node]] = defaultdict(set)
    for job in dag.jobs:
        needs[node(job)].update(map(node, dag.dependencies[job]))
    # An arrow that only repeats a longer way says nothing about the order, and clutters the picture.
    above: dict[Node, set[Node]] = {}
    graph = {}
    for each in TopologicalSorter(needs).static_order():
        indirect = {ancestor for needed in needs[each] for ancestor in above[needed]}
        above[each] = needs[each] | indirect
        graph[each] = sorted(needs[each] - indirect)
    return dict(sorted(graph.items()))


def as_dot(graph: Graph) -> str:
    ids = _ids(graph)
    lines = [
        "graph [rankdir=LR, bgcolor=white, pad=0.1, nodesep=0.15, ranksep=0.3]",
        f'node [shape=box, height=0.3, fontname=Helvetica, fontsize=11, color="#64748b", fontcolor="{_INK}"]',
        'edge [color="#94a3b8", arrowsize=0.6]',
    ]
    for node, name in ids.items():
        label, style = "\\n".join(node.lines), "rounded,dashed" if node.finished else "rounded,filled"
        lines.append(f'{name} [label="{label}", style="{style}", fillcolor="{_colour(node)}"]')
    lines += [f"{ids[needed]} -> {ids[node]}" for node in graph for needed in graph[node]]
    return "digraph dumpmill {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def as_svg(graph: Graph) -> str:
    return subprocess.check_output(["dot", "-Tsvg"], input=as_dot(graph), encoding="utf-8")


def as_mermaid(graph: Graph) -> str:
    ids = _ids(graph)
    lines = [f'{name}("{" ".join(node.lines)}")' for node, name in ids.items()]
    lines += [f"{ids[needed]} --> {ids[node]}" for node in graph for needed in graph[node]]
    for node, name in ids.items():
        style = "fill:none,stroke-dasharray:4" if node.finished else f"fill:{_colour(node)},color:{_INK}"
        lines.append(f"style {name} {style}")
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _ids(graph: Graph) -> dict[Node, str]:
    return {node: f"n{number}" for number, node in enumerate(graph)}


def _colour(node: Node) -> str:
    return _COLOURS.get(node.subject, _SHARED_COLOUR)
