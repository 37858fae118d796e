"""Reading Parquet from any location."""

from typing import IO, Any

import pyarrow.parquet


def open_parquet(file: IO[bytes]) -> Any:
    """Without reading ahead: Arrow's threads would hold the Python file, and can abort a process that is exiting."""
    return pyarrow.parquet.ParquetFile(file, pre_buffer=False)
