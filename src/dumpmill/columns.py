"""Arrow arrays from Python values. They are built from buffers, because `pyarrow.array` imports pandas."""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike


def integers(values: ArrayLike) -> Any:
    numbers = np.ascontiguousarray(values, np.int64)
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])


def optional_integers(values: Sequence[int | None]) -> Any:
    numbers = array("q", (value or 0 for value in values))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [_present(values), pa.py_buffer(numbers)])


def strings(values: Sequence[bytes], present: Any = None) -> Any:
    offsets = array("i", accumulate(map(len, values), initial=0))
    buffers = [present, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def optional_strings(values: Sequence[bytes | None]) -> Any:
    return strings([value or b"" for value in values], _present(values))


def _present(values: Sequence[object]) -> Any:
    return pa.py_buffer(np.packbits([value is not None for value in values], bitorder="little"))
