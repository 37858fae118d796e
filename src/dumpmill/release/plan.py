"""What the configuration asks of a release, and whether the one that is there still stands. Nothing here is slow."""

import json
from collections.abc import Mapping
from pathlib import Path

from dumpmill import fingerprint
from dumpmill.config import Config
from dumpmill.engine import StepPlan
from dumpmill.release.order import Order
from dumpmill.report.statistics import STATISTICS, finished


def order_release(config: Config, datasets: Mapping[str, tuple[str, ...]]) -> Order:
    old = config.report.compare_with
    return Order(
        config.release,
        dict(datasets),
        Path(config.results),
        Path(config.state, "release"),
        Path(old) if old else None,
        config.wikipedia.date if config.wikipedia else "latest",
    )


def plan_release(config: Config, order: Order) -> StepPlan:
    old = finished(order.compare_with / "wikipedia") if order.compare_with else []
    key = fingerprint.key(
        order.section.model_dump(),
        order.datasets,
        order.dump_date,
        [fingerprint.of_input(str(folder / STATISTICS)) for folder in old],
        fingerprint.of_code("dumpmill.release.step"),
    )
    return StepPlan("release", f"{config.work}/release", key)


def listing(folder: Path) -> dict[str, list[int]]:
    """The size and time of each file."""
    statuses = {path: path.lstat() for path in sorted(folder.rglob("*")) if path.is_symlink() or not path.is_dir()}
    return {str(path.relative_to(folder)): [status.st_size, status.st_mtime_ns] for path, status in statuses.items()}


def forget_if_altered(order: Order) -> None:
    """Snakemake watches only the receipt, so that has to go when the files are no longer those that it lists."""
    if order.receipt.exists() and json.loads(order.receipt.read_bytes()) != listing(order.folder):
        order.receipt.unlink(missing_ok=True)
