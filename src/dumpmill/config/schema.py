"""The top of the configuration's schema."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dumpmill import storage
from dumpmill.config.download import Download
from dumpmill.config.recompress import Recompress
from dumpmill.config.release import Release
from dumpmill.config.report import Report
from dumpmill.config.section import Location, Section
from dumpmill.config.webarchives import Webarchives
from dumpmill.config.wikidata import Wikidata
from dumpmill.config.wikipedia import Wikipedia
from dumpmill.errors import DumpmillError
from dumpmill.folders import Folders

# What follows the colon is no port. A key may hold slashes.
_URL_WITH_KEY = re.compile(r"\b(s3a?|gc?s|(?:web)?hdfs)://[^\s/:@']+:(?!\d+/)[^\s@']+@")

SparkValue = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]


class Spark(Section):
    master: str | None = Field(
        None, description="`spark://host:7077`, `yarn` or `k8s://…`. Without it, Spark runs on the job's own cores."
    )
    scheduling: Literal["fair", "fifo"] = Field(
        "fair", description="`fair` gives each application a share of the cores; `fifo` gives each all of them in turn."
    )
    conf: dict[str, SparkValue] = Field({}, description="Spark properties, which win over dumpmill's own.")
    ship_environment: bool = Field(
        False, description="Send workers every Python library that they need. They always get dumpmill itself."
    )
    wait_minutes: float = Field(60, gt=0, description="How long a job waits while the master gives it no executor.")

    @field_validator("master")
    @classmethod
    def _master(cls, master: str) -> str:
        if not re.fullmatch(r"spark://[^,/]+:\d{1,5}(,[^,/]+:\d{1,5})*|yarn|k8s://.+|local(\[.+\])?", master):
            raise ValueError("should be spark://host:port, yarn or k8s://…")
        return master


class Config(Section, Folders):
    results: Location = Field("results", description="The folder of final outputs.")
    work: Location = Field("work", description="The folder of page stores, parts and logs. It is safe to delete.")
    parts: Location | None = Field(
        None,
        description="A folder in the same store as `work`. Wikipedia's datasets stay there as the workers' parts, "
        "and `results` gets a manifest for each.",
    )
    engine: Literal["local", "spark"] | None = Field(
        None, description="`local` or `spark`. The default is `spark` once `spark.master` is set, and `local` before."
    )
    shard_mb: float = Field(
        64, ge=0.001, le=4000, description="Uncompressed megabytes per task. Fractions are allowed."
    )
    slices: int = Field(1, ge=1, description="Jobs per large step, each of which takes every Nth shard.")
    on_error: Literal["fail", "skip"] = Field(
        "fail", description="`fail` stops at unreadable input; `skip` lists it in `errors.tsv` and goes on."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least that a job says, on the console and in its log."
    )
    spark: Spark = Field(Spark(), description="How the Spark engine runs.")
    download: Download = Field(Download(), description="Where dumps come from.")
    wikipedia: Wikipedia | None = Field(None, description="Wikipedia dumps to DBpedia's datasets.")
    webarchives: Webarchives | None = Field(None, description="Web archives to MIME profiles.")
    wikidata: Wikidata | None = Field(None, description="The Wikidata dump to subsets, RDF and tables.")
    recompress: Recompress | None = Field(None, description="Files to single bzip2 streams.")
    report: Report = Field(Report(), description="What `report.html` shows.")
    release: Release = Field(Release(), description="What the target `release` publishes.")

    @model_validator(mode="before")
    @classmethod
    def _no_keys_in_urls(cls, given: Any) -> Any:
        """Locations reach logs and results. Unlike a ValueError, this refusal does not repeat the value."""
        if found := _URL_WITH_KEY.search(repr(given)):
            raise DumpmillError(
                f"In the configuration, a URL of {found[1]}:// holds a key or password; give it in the environment."
            )
        return given

    @field_validator("results", "work")
    @classmethod
    def _folder(cls, location: str, info: Any) -> str:
        if info.field_name == "results" and storage.is_url(location):
            raise ValueError("should be a local folder")
        return re.sub(r"(?<=[^/])/+$", "", storage.absolute(location) if location.startswith("~") else location)

    @field_validator("parts")
    @classmethod
    def _beside_work(cls, location: str, info: Any) -> str:
        if location.rpartition("://")[0] != info.data.get("work", location).rpartition("://")[0]:
            raise ValueError("should be in the same kind of store as work")
        return location.rstrip("/")

    @model_validator(mode="after")
    def _parts_that_stand_alone(self) -> Self:
        if self.parts and (section := self.wikipedia):
            asked = [*section.formats, *(name for each in section.overrides.values() for name in each.formats or ())]
            if any(name.endswith(".bz2") for name in asked):
                raise DumpmillError("In the configuration, parts rules out .bz2, which has to be joined; use .gz.")
        return self

    @model_validator(mode="after")
    def _two_folders(self) -> Self:
        if Path(self.work).resolve() == Path(self.results).resolve():
            raise DumpmillError(f"Results and work are both {self.work}; give work, which is safe to delete, its own.")
        return self

    def engine_under(self, profile: Literal["local", "spark"] | None) -> Literal["local", "spark"]:
        """A profile chooses the engine with a resource, because --config would replace its `config:`."""
        return profile or self.engine or ("spark" if self.spark.master else "local")

    @property
    def shard_bytes(self) -> int:
        return round(self.shard_mb * 1e6)
