"""The `report` section."""

from pydantic import Field, field_validator

from dumpmill import storage
from dumpmill.config.section import Location, Section


class Report(Section):
    compare_with: Location | None = Field(
        None, description="The `results` folder of an earlier run, against which to show what grew and shrank."
    )

    @field_validator("compare_with")
    @classmethod
    def _folder(cls, location: str) -> str:
        if storage.is_url(location):
            raise ValueError("should be a local folder")
        return storage.absolute(location) if location.startswith("~") else location
