"""What every job is told of the configuration, as plain values: pydantic would take a third of a job's start."""

import pickle
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, cast

from dumpmill.engine.base import Settings
from dumpmill.folders import Folders

if TYPE_CHECKING:
    from dumpmill.config import Config


@dataclass(frozen=True)
class Briefing(Folders):
    results: str
    work: str
    log_level: str
    settings: Settings
    """Without what Snakemake decides for each job."""
    pickled: bytes = field(repr=False)

    @cached_property
    def config(self) -> "Config":
        """For the few jobs that need all of it."""
        return cast("Config", pickle.loads(self.pickled))


def brief(config: "Config") -> Briefing:
    settings = Settings(
        shard_bytes=config.shard_bytes,
        skip_errors=config.on_error == "skip",
        engine=config.engine_under(None),
        spark_master=config.spark.master,
        spark_scheduling=config.spark.scheduling,
        spark_conf=config.spark.conf,
        spark_wait_minutes=config.spark.wait_minutes,
        ship_environment=config.spark.ship_environment,
    )
    return Briefing(config.results, config.work, config.log_level, settings, pickle.dumps(config))
