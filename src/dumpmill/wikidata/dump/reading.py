"""What is learnt about a dump while some of it is read."""

from dataclasses import dataclass, field

from dumpmill.errors import Skippable


@dataclass
class Reading:
    file: str
    skip_errors: bool = False
    lines: int = 0
    open_arrays: int = 0
    damaged: bool = False
    errors: list[list[str | int]] = field(default_factory=list)
    crc32: int | None = None
    """Of the JSON, if all of it was read in one go."""

    def report(self, offset: int, what: str, cause: str) -> None:
        error = Skippable(self.file, offset, what, cause)
        if not self.skip_errors:
            raise error
        self.errors.append(error.row)

    def check_end(self, size: int) -> None:
        """Once the whole file has been read."""
        if self.open_arrays > 0 and not self.damaged:
            self.report(size, "the end of the dump", "the file is truncated, since its closing ] is missing")
