import os
import shutil
from pathlib import Path

import pytest

from dumpmill.engine import Settings, Step, StepPlan


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("DUMPMILL_CORPUS"):
        pytest.skip("DUMPMILL_CORPUS does not name a folder of real dumps")
    return Path(os.environ["DUMPMILL_CORPUS"]).absolute()


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        pytest.skip("Spark needs Java 17 or newer, and there is no java on the PATH")


@pytest.fixture
def make_step(tmp_path):
    """Make a job's Step under tmp_path; keywords are those of Settings."""

    def make(name="step", key="key", slice_index=0, slices=1, **settings):
        folder = tmp_path / "work" / name
        plan = StepPlan(name, str(folder), key, slices)
        return Step(plan, Settings(**settings), folder / f"{slice_index + 1}of{slices}.json", slice_index)

    return make
