"""A job's Spark application: its properties, its start and its end."""

import logging
import os
import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from dumpmill.engine.base import Settings, details
from dumpmill.engine.spark import shipping
from dumpmill.engine.spark.executors import Executors
from dumpmill.engine.spark.failures import explain
from dumpmill.engine.spark.installation import has_site_defaults
from dumpmill.errors import Setback

log = logging.getLogger(__name__)

_TRIES = 4
# The driver only hands out tasks, and a JVM with these options starts in half the time.
_QUICK_JVM = {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
_EVERYWHERE = {
    "spark.ui.showConsoleProgress": "false",
    # Spark reports each lost task at this level.
    "spark.log.level": "WARN",
    "spark.sql.session.timeZone": "UTC",
}
_OWN_CORES = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
_ELASTIC = {"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.shuffleTracking.enabled": "true"}


class Application:
    def __init__(self, settings: Settings, title: str) -> None:
        # Unless it is told how often, a local Spark tries no task again.
        self._master = settings.spark_master or f"local[{settings.threads},{_TRIES}]"
        self._scratch = tempfile.TemporaryDirectory(prefix="dumpmill-spark-")
        self._executors: Executors | None = None
        _check_reachable(self._master)
        properties = _properties(settings, Path(self._scratch.name))
        os.environ["PYSPARK_PYTHON"] = properties["spark.pyspark.python"]
        with self._explained(), _submitted_with(properties, Path(self._scratch.name)):
            builder = SparkSession.builder.master(self._master).appName(f"dumpmill {title}")
            if SparkContext._gateway:  # left by an earlier application, so the file will not be read
                builder.config(map=dict(properties))
            self.session = builder.getOrCreate()
            self.context = self.session.sparkContext
            log.info("started Spark application %s on %s", self.context.applicationId, self._master)
            if not self._master.startswith("local"):
                self._executors = Executors(self.context, settings)

    def cores(self) -> int:
        with self._explained():
            return self.context.defaultParallelism

    @contextmanager
    def working(self, tasks: int, shuffles: bool = False) -> Iterator[None]:
        """Surrounds whatever waits for so many tasks."""
        with self._explained():
            if self._executors is None:
                yield
            else:
                with self._executors.wanted(tasks, shuffles):
                    yield

    def stop(self) -> None:
        if self._executors:
            self._executors.close()
        with suppress(Py4JError, ConnectionError):  # the JVM has died, which was reported
            self.session.stop()
        if self._executors and (gateway := SparkContext._gateway):
            # The JVM would hand this cluster's properties on to the process's next application.
            gateway.shutdown()
            gateway.proc.stdin.close()
            SparkContext._gateway = SparkContext._jvm = None
        self._scratch.cleanup()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Py4JError, PySparkException, ConnectionRefusedError) as error:
            try:
                trace = str(error)
            except (Py4JError, ConnectionError):  # the text of a Java exception has to be asked of the JVM
                trace = "the driver's JVM has ended"
            details.error("%s", trace)
            raise Setback(explain(trace, self._master)) from None


def _properties(settings: Settings, scratch: Path) -> dict[str, str]:
    # Two tries of a task at once would write the same parts, and the loser is killed halfway.
    given = {**settings.spark_conf, "spark.speculation": "false"}
    python = f"python3.{sys.version_info.minor}" if settings.ship_environment else sys.executable
    ours = _EVERYWHERE | {"spark.pyspark.python": os.environ.get("PYSPARK_PYTHON") or python}
    if not has_site_defaults():  # whose options ours would replace, or contradict with a second collector
        ours |= _QUICK_JVM
    master = settings.spark_master
    if master is None or master.startswith("local"):
        return ours | _OWN_CORES | {"spark.pyspark.python": sys.executable} | given
    if settings.spark_scheduling == "fair":
        if not master.startswith("spark://"):
            ours |= _ELASTIC
        elif not settings.ship_environment:
            # Cores change hands one executor at a time. But each executor unpacks a shipped environment anew.
            ours["spark.executor.cores"] = "1"
    archives = {"dumpmill-package": shipping.pack_package(scratch)}
    if settings.ship_environment:
        archives["dumpmill-libraries"] = shipping.pack_libraries(Path(settings.shared_folder or scratch))
    lists = {
        "spark.archives": (",", [f"{path.absolute().as_uri()}#{name}" for name, path in archives.items()]),
        "spark.executorEnv.PYTHONPATH": (":", list(archives)),
    }
    for name, (separator, items) in lists.items():
        given[name] = separator.join(filter(None, [*items, given.get(name)]))
    return ours | given


@contextmanager
def _submitted_with(properties: dict[str, str], scratch: Path) -> Iterator[None]:
    """Properties may hold secrets, so they go through a private file; pyspark would put them on a command line."""
    file = scratch / "spark.properties"
    file.write_text("".join(f"{_escaped(name)}={_escaped(value)}\n" for name, value in properties.items()), "utf-8")
    os.environ["PYSPARK_SUBMIT_ARGS"] = (
        f"--properties-file {shlex.quote(str(file))} --load-spark-defaults pyspark-shell"
    )
    try:
        yield
    finally:
        file.unlink()
        del os.environ["PYSPARK_SUBMIT_ARGS"]


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def _check_reachable(master: str) -> None:
    """Spark itself would try for a minute."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        place = urlsplit(f"//{address}")
        with suppress(OSError), socket.create_connection((place.hostname, place.port or 0), timeout=10):
            return
    raise Setback(f"No Spark master answers at {master}; start it, or correct spark.master.")
