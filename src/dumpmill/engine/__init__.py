"""Runs a job's shards and queries on the job's own cores or on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING

from dumpmill.engine.base import Engine, Settings, open_engine

if TYPE_CHECKING:
    from dumpmill.engine.manifest import Manifest, Record, read_manifests
    from dumpmill.engine.step import Shard, Step, StepPlan
else:

    def __getattr__(name):
        """What only steps need is imported on first use, since `dumpmill bzip2` would wait for it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "step" if name in ("Shard", "Step", "StepPlan") else "manifest"
        return getattr(import_module(f"{__name__}.{home}"), name)


__all__ = ["Engine", "Manifest", "Record", "Settings", "Shard", "Step", "StepPlan", "open_engine", "read_manifests"]
