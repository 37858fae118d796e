"""What workers get from the driver: this package, its libraries if asked, and access to the object store."""

import logging
import os
import re
import tarfile
from importlib import metadata
from pathlib import Path
from typing import Any

import fsspec.config

from dumpmill import fingerprint, storage

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *(?:from|import) (\w+)", re.MULTILINE)
_LOADED_BY_OTHERS = ("gcsfs", "pandas", "requests_kerberos", "s3fs")
# Workers get the package apart, have a Spark of their own, and never meet the workflow.
_LEFT_AT_HOME = ("dumpmill", "py4j", "pyspark", "snakemake")
_STORE_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_EC2_METADATA_DISABLED",
)


def pack_package(folder: Path) -> Path:
    """An archive and not a zip on the path, because the package opens its data files by name."""
    path = folder / "dumpmill.tar"
    with tarfile.open(path, "w", dereference=True, format=tarfile.GNU_FORMAT) as archive:
        for file in _PACKAGE.rglob("*"):
            _add(archive, file, file.relative_to(_PACKAGE.parent))
    return path


def pack_libraries(folder: Path) -> Path:
    """One archive serves all jobs, until a library changes."""
    libraries = _libraries()
    path = folder / f"libraries-{fingerprint.key([(each.name, each.version) for each in libraries])}.tar"
    held = storage.lock(folder / "libraries.lock")
    try:
        if not path.exists():
            log.info("packing %d libraries for the Spark workers", len(libraries))
            for outdated in folder.glob("libraries-*.tar"):
                outdated.unlink()
            with storage.publish(path) as draft, tarfile.open(draft, "w", dereference=True) as archive:
                for file in (file for library in libraries for file in library.files or ()):
                    if not {"..", "tests"} & set(file.parts):
                        _add(archive, Path(file.locate()), Path(file))
    finally:
        os.close(held)
    return path


def _add(archive: tarfile.TarFile, file: Path, name: Path) -> None:
    try:
        if file.is_file():
            archive.add(file, name)
    except FileNotFoundError:
        pass  # a cache file that another job was replacing


def _libraries() -> list[metadata.Distribution]:
    """Whatever is installed of what the package imports, and of what that needs."""
    from packaging.requirements import Requirement

    found: dict[str, metadata.Distribution] = {}
    seen = set()
    imported = {name for file in _PACKAGE.rglob("*.py") for name in _IMPORT.findall(file.read_text("utf-8"))}
    providers = metadata.packages_distributions()
    waiting = [(name, "") for module in imported.union(_LOADED_BY_OTHERS) for name in providers.get(module, ())]
    while waiting:
        name, extra = asked = waiting.pop()
        if asked in seen or name.startswith(_LEFT_AT_HOME):
            continue
        seen.add(asked)
        for library in list(metadata.distributions(name=name))[:1]:
            found[library.name] = library
            for needed in map(Requirement, library.requires or ()):
                if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                    waiting += [(needed.name, each) for each in ("", *needed.extras)]
    return [found[name] for name in sorted(found)]


class StoreAccess:
    """The driver's keys and endpoints. They travel inside tasks, since Spark logs and displays its properties."""

    def __init__(self) -> None:
        self._variables = {name: os.environ[name] for name in _STORE_VARIABLES if name in os.environ}
        self._options: dict[str, Any] = dict(fsspec.config.conf)

    def grant(self) -> None:
        os.environ.update(self._variables)
        fsspec.config.conf.update(self._options)
