"""Finds Spark and Java, and checks their versions before either is started."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from dumpmill.errors import DumpmillError

SPARK_MAJOR = 4
OLDEST_JAVA = 17
# Hadoop's libraries in Spark before 4.2 call an interface that Java 23 took away.
NEWEST_JAVA_BEFORE_SPARK_4_2 = 22


@dataclass(frozen=True)
class Installation:
    home: Path
    version: str


def find_installation() -> Installation:
    """The site's own Spark if SPARK_HOME names one, and else the one inside the pyspark package."""
    home = _home()
    jar = next(home.glob("jars/spark-core_*.jar"), None)
    if jar is None:
        raise DumpmillError(
            f"SPARK_HOME is {home}, which holds no Spark; correct it, or unset it to use dumpmill's own."
        )
    version = jar.stem.partition("-")[2].partition("-")[2]
    major, minor = map(int, version.split(".")[:2])
    if major != SPARK_MAJOR:
        raise DumpmillError(
            f"dumpmill needs Spark {SPARK_MAJOR}.x, but {home} holds Spark {version}; "
            "point SPARK_HOME at another, or use the local engine."
        )
    java = _java_version()
    if java < OLDEST_JAVA or (minor < 2 and java > NEWEST_JAVA_BEFORE_SPARK_4_2):
        raise DumpmillError(f"Spark {version} does not run on Java {java}; point JAVA_HOME at Java 17 or 21.")
    return Installation(home, version)


def use_installation() -> None:
    """Spark's two halves have to match, so a site's Spark is driven by its own Python library."""
    home = find_installation().home
    if home != _packaged_home():
        libraries = map(str, sorted(home.glob("python/lib/*.zip")))
        sys.path[:0] = [library for library in libraries if library not in sys.path]


def has_site_defaults() -> bool:
    return Path(os.environ.get("SPARK_CONF_DIR") or _home() / "conf", "spark-defaults.conf").exists()


def _home() -> Path:
    return Path(os.environ.get("SPARK_HOME") or _packaged_home())


def _packaged_home() -> Path:
    found = importlib.util.find_spec("pyspark")
    return Path(found.origin).parent if found and found.origin else Path("pyspark")


def _java_version() -> int:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    if not java:
        where = f"in JAVA_HOME, {home}" if home else "on the PATH"
        raise DumpmillError(
            f"Spark needs Java {OLDEST_JAVA} or newer, and none was found {where}; install it, or use the local engine."
        )
    said = subprocess.run([java, "-version"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    if version := re.search(r'version "(?:1\.)?(\d+)', said):
        return int(version[1])
    # As under a login node's limit on memory. The line that repeats Java's options may hold secrets.
    cause = "; ".join([line.rstrip(".") for line in said.splitlines() if "Picked up" not in line][:2])
    raise DumpmillError(f"Spark needs Java, and {java} does not start: {cause or 'it gives no reason'}.")
