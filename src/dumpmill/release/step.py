"""The step that makes a release. It is built beside its place, which it takes only when it is whole."""

import json
import logging
import shutil
from collections.abc import Collection, Sequence
from datetime import date
from itertools import count
from pathlib import Path
from typing import NamedTuple

from dumpmill import storage
from dumpmill.engine import Step
from dumpmill.rdf.files import datasets_in, sha256_of
from dumpmill.release import void
from dumpmill.release.checks import check_results, missing, refusal
from dumpmill.release.files import Made, Wanted, link, make_files, want
from dumpmill.release.layouts import databus_path, framework_path
from dumpmill.release.order import CHECKSUMS, DESCRIPTION, Order
from dumpmill.release.plan import listing
from dumpmill.release.sources import Language, read_language

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    code: str
    dataset: str
    format: str
    wanted: Wanted


def publish_release(step: Step, order: Order) -> None:
    check_results(order)
    languages = [read_language(order, code) for code in order.datasets]
    version = max(language.date for language in languages)
    entries = _entries(order, languages, version)

    folder = order.folder.resolve()  # it may be a link to another disk
    scratch, record = folder.with_name(f".{folder.name}.draft"), order.state / "files.json"
    recorded = json.loads(record.read_bytes()) if record.exists() else {}
    earlier = {key: Made(folder / path, sha256, key) for key, (path, sha256) in recorded.items()}
    made = make_files(step, list(dict.fromkeys(entry.wanted for entry in entries.values())), scratch / "pool", earlier)

    draft = scratch / "new"
    shutil.rmtree(draft, ignore_errors=True)
    files: dict[tuple[str, str], list[void.File]] = {}
    for path, entry in entries.items():
        link(made[entry.wanted].path, draft / path)
        file = void.File(path, entry.format, (draft / path).stat().st_size, made[entry.wanted].sha256)
        files.setdefault((entry.code, entry.dataset), []).append(file)
    (draft / DESCRIPTION).write_text("".join(void.describe(order.section, version, languages, files)), "utf-8")
    checksums = {path: made[entry.wanted].sha256 for path, entry in entries.items()}
    checksums[DESCRIPTION] = sha256_of(draft / DESCRIPTION)
    (draft / CHECKSUMS).write_text("".join(f"{checksums[path]}  {path}\n" for path in sorted(checksums)), "utf-8")

    _replace(folder, draft, scratch / "old", order.state / "written.json")
    storage.publish_json(record, {made[entry.wanted].key: (path, checksums[path]) for path, entry in entries.items()})
    shutil.rmtree(scratch)
    storage.publish_json(order.receipt, listing(folder))
    log.info("version %s is in %s; files: %d", f"{version:%Y.%m.%d}", order.folder, len(entries))


def _entries(order: Order, languages: Sequence[Language], version: date) -> dict[str, _Entry]:
    """By their paths in the release."""
    entries: dict[str, _Entry] = {}
    for language in languages:
        code, present = language.code, datasets_in(order.language_folder(language.code))
        for dataset, triples in language.triples.items():
            is_databus = order.section.layout == "databus"
            stem = databus_path(dataset, code, version) if is_databus else framework_path(dataset, language)
            for suffix in order.section.formats:
                if not (wanted := want(present.get(dataset, ()), suffix, triples)):
                    raise missing([f"{code}/{dataset}"])
                if other := entries.get(path := f"{stem}.{suffix}"):
                    raise refusal(f"{other.code}/{other.dataset} and {code}/{dataset} would both be {path}")
                entries[path] = _Entry(code, dataset, suffix, wanted)
    return entries


def _replace(folder: Path, draft: Path, old: Path, record: Path) -> None:
    """`record` lists what releases wrote. SHA256SUMS cannot tell, since people make it anew with their own files."""
    written, new = json.loads(record.read_bytes()) if record.exists() else [], _sizes(draft)
    if folder.exists():
        _rescue(folder, {path for path, _ in _sizes(folder) - set(map(tuple, written))})
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
    storage.publish_json(record, sorted(new))
    draft.rename(folder)


def _sizes(folder: Path) -> set[tuple[str, int]]:
    return {(path, size) for path, (size, _) in listing(folder).items()}


def _rescue(folder: Path, foreign: Collection[str]) -> None:
    """What somebody else put into the release is neither published again nor lost."""
    if not foreign:
        return
    homes = (folder.with_name(f"{folder.name}.set-aside-{number}") for number in count(1))
    home = next(home for home in homes if not home.exists())
    for path in foreign:
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).rename(home / path)
    log.warning("files that no release wrote were moved to %s: %d", home, len(foreign))
