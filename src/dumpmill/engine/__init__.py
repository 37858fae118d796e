"""Runs a job's shards and queries on the job's own cores or on Spark."""

from dumpmill.engine.base import Engine, Settings, open_engine
from dumpmill.engine.manifest import Manifest, Record, read_manifests
from dumpmill.engine.step import Shard, Step, StepPlan

__all__ = ["Engine", "Manifest", "Record", "Settings", "Shard", "Step", "StepPlan", "open_engine", "read_manifests"]
