import os
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from dumpmill.engine import Settings, Step, StepPlan
from dumpmill.web import failures
from mirrors import Mirror

# Snakemake calls Slurm's commands where they are installed, and those would look for a real controller.
os.environ["SLURM_CONF"] = os.devnull


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    """Send whatever is not for loopback to a proxy that refuses it, in the tests and in all that they start."""
    with socket.socket() as deaf, pytest.MonkeyPatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for name, value in {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}.items():
            patch.setenv(name, value)
            patch.setenv(name.upper(), value)
        yield


@pytest.fixture
def serve(monkeypatch):
    """Start a `Mirror` for the length of the test, in which the client hardly waits between its tries."""
    monkeypatch.setattr(failures, "FIRST_WAIT", 0.001)
    with ExitStack() as stack:
        yield lambda files, **behaviour: stack.enter_context(Mirror(files, **behaviour))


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
