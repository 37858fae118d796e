from itertools import count

import pytest

from archives import run_steps


@pytest.fixture
def profiled(tmp_path):
    """Profile one file with the given content, from nothing."""
    numbers = count()

    def run(content, name="crawl.warc.gz", **options):
        (tmp_path / name).write_bytes(content)
        return run_steps(tmp_path / f"run{next(numbers)}", [tmp_path / name], **options)

    return run
