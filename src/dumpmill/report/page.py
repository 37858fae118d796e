"""Puts the sections together into one file that needs nothing else."""

import secrets
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import jinja2

from dumpmill import storage
from dumpmill.engine.journal import Job, read_journal
from dumpmill.report import activity
from dumpmill.report.changes import changes_section, dataset_changes
from dumpmill.report.inputs import inputs_section
from dumpmill.report.order import REPORT, WEBARCHIVES, WIKIDATA, WIKIPEDIA, Order
from dumpmill.report.parts import Section
from dumpmill.report.run import run_section
from dumpmill.report.wikidata import wikidata_section
from dumpmill.report.wikipedia import wikipedia_section

_ASSETS = Path(__file__).with_name("assets")


def write_report(order: Order) -> None:
    loader = jinja2.FileSystemLoader(_ASSETS)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    sections = list(_sections(order))
    page = environment.get_template("page.html").render(
        order=order,
        sections=sections,
        headline=[figure for section in sections for figure in section.headline],
        made=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        nonce=secrets.token_urlsafe(),
    )
    # Plotly's 5 MB would take longer to pass through the template than the rest of the page does.
    before, after = page.encode(errors="replace").split(b"<!--plotly-->")
    with storage.publish(order.results / REPORT) as draft, draft.open("wb") as file:
        file.writelines([before, _plotly_script().read_bytes(), after])


def _sections(order: Order) -> Iterator[Section]:
    datasets = []
    if order.compare_with:
        datasets = dataset_changes(order, order.compare_with)
        yield changes_section(order, order.compare_with, datasets)
    if languages := order.finished(WIKIPEDIA):
        yield wikipedia_section(languages, datasets)
    if collections := order.finished(WEBARCHIVES):
        from dumpmill.report.webarchives import webarchives_section  # pandas loads for longer than all else runs

        yield webarchives_section(collections)
    yield from map(wikidata_section, order.finished(WIKIDATA))
    # Once a run succeeds, a job that failed earlier is one that nobody asks for any more.
    jobs = [job for job in read_journal(order.results) if job.step != "report" and (order.failures or not job.failed)]
    if jobs := activity.current(jobs, {folder.name for folder in order.folders}):
        yield run_section([job._replace(step=_rule_of(job, order)) for job in jobs])
    if order.finished():
        yield inputs_section(order)


def _rule_of(job: Job, order: Order) -> str:
    """Several subjects have steps of one name."""
    if job.step in ("list", "profile", "merge") and job.subject in order.collections:
        return f"{job.step}_archives"
    is_of_wikidata = job.step in ("download", "prepare", "merge") and job.subject == WIKIDATA
    return f"{job.step}_wikidata" if is_of_wikidata else job.step


def _plotly_script() -> Path:
    """The charts are plain dictionaries, so Plotly's Python half is never imported."""
    package = find_spec("plotly")
    assert package and package.origin
    return Path(package.origin).with_name("package_data") / "plotly.min.js"
