"""The `recompress` section."""

from pydantic import Field

from dumpmill.config.section import Location, Name, Section


class Recompress(Section):
    files: dict[Name, Location] = Field(
        min_length=1, description="For each name, the path or URL of the file that becomes `recompress/<name>.bz2`."
    )
    level: int = Field(9, ge=1, le=9, description="bzip2's block size, in units of 100 kB.")
