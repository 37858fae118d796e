"""The Python interface: the steps' own logic, in the caller's process and with no workflow."""

import os
from collections.abc import Callable

from dumpmill.errors import BadInput

Location = str | os.PathLike[str]
"""A path or a URL."""
OnError = Callable[[BadInput], object]


def fail(error: BadInput) -> None:
    raise error from None
