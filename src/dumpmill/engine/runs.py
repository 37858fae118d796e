"""One run at a time in `results` and in `work`, and no job of an earlier run beside it.

On a disk this is `flock`, which ends with its process. Snakemake's own lock would outlive a kill.
"""

import atexit
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dumpmill import fingerprint, storage
from dumpmill.engine.leases import Lease
from dumpmill.errors import DumpmillError
from dumpmill.folders import Folders

# Names a file that is locked for as long as the job's run lives.
_LIFELINE = "DUMPMILL_LIFELINE"
# What the local side of a remote `work` holds that says nothing about the store.
_OF_NO_STORE = ("run", "logs", "benchmarks", "registry", "stores")


@contextmanager
def holding_folders(folders: Folders) -> Iterator[None]:
    with ExitStack() as held:
        for name, folder in ((folders.results, folders.state), (folders.work, folders.shared_folder)):
            try:
                held.callback(os.close, storage.lock(Path(folder, "run.lock"), wait=False))
            except BlockingIOError:
                raise _taken(name) from None
        yield


@contextmanager
def holding_store(folders: Folders, say: Callable[[str], None]) -> Iterator[None]:
    """For a run that holds its folders, and whose earlier jobs have ended."""
    if not storage.is_url(folders.work):
        yield
        return
    # The lock's file is the same for a rerun, on whichever machine, and another one in a copy of the results.
    lock = Path(folders.state, "run.lock").stat()
    holder, record = fingerprint.key(lock.st_ino, lock.st_mtime_ns, folders.work), _holder_record(folders)
    lease = Lease(folders.work, holder)
    try:
        if not lease.acquire(say):
            raise _taken(folders.work)
        lease.clear_own_dead()
        if not (record.exists() and record.read_text() == holder == lease.latest_holder()):
            _forget_store(folders)
            record.write_text(holder)
            lease.become_latest_holder()
        with lease.kept():
            yield
    finally:
        lease.release()


def is_running(folders: Folders) -> bool:
    return _is_held(Path(folders.state, "run.lock"))


def outwait_earlier_jobs(folders: Folders, say: Callable[[str], None]) -> None:
    """Those of a killed run would write and delete files under this one."""
    for path in _job_locks(folders):
        if _is_held(path):
            say("Waiting for the jobs of a killed run to end.")
        os.close(storage.lock(path))


@contextmanager
def leading_jobs(folders: Folders) -> Iterator[None]:
    """Jobs that start on this machine meanwhile end when this process does."""
    folder = Path(folders.shared_folder, "lifelines").absolute()
    storage.remove(str(folder))
    held = storage.lock(path := folder / uuid.uuid4().hex)
    os.environ[_LIFELINE] = str(path)
    try:
        yield
    finally:
        del os.environ[_LIFELINE]
        os.close(held)


def join_run(folders: Folders) -> None:
    """For a job, before it changes anything. In this order, a later run either waits for it or never meets it."""
    for path in _job_locks(folders):
        storage.lock(path, shared=True)
    if lifeline := os.environ.get(_LIFELINE):
        try:
            storage.lock(Path(lifeline), wait=False, shared=True)
        except BlockingIOError:
            threading.Thread(target=_exit_with_run, args=[Path(lifeline)], daemon=True).start()
        else:
            os._exit(1)
    elif storage.is_url(folders.work) and (record := _holder_record(folders)).exists():
        # On another machine, a job may outlive its run.
        lease, held = Lease(folders.work, record.read_text()), ExitStack()
        atexit.register(held.close)
        held.callback(lease.release)
        held.enter_context(lease.kept())


def _taken(folder: str) -> DumpmillError:
    return DumpmillError(
        f"Another run is writing to {folder}; wait for it to end, or give this one its own results and work."
    )


def _holder_record(folders: Folders) -> Path:
    return Path(folders.shared_folder, "holder")


def _forget_store(folders: Folders) -> None:
    """Another run has used it, or it was emptied, so the manifests here may list parts that are gone."""
    for path in Path(folders.local_work).iterdir():
        if path.name not in _OF_NO_STORE:
            storage.remove(str(path))


def _exit_with_run(lifeline: Path) -> None:
    storage.lock(lifeline, shared=True)
    os._exit(1)


def _job_locks(folders: Folders) -> list[Path]:
    return [Path(folder, "jobs.lock") for folder in (folders.state, folders.shared_folder)]


def _is_held(path: Path) -> bool:
    try:
        if path.exists():
            os.close(storage.lock(path, wait=False))
    except BlockingIOError:
        return True
    return False
