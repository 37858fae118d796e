"""A Spark standalone cluster on this machine, which listens only on loopback."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from dumpmill import storage
from dumpmill.engine.spark.installation import find_installation
from dumpmill.errors import DumpmillError

_HOST = "127.0.0.1"
_SECONDS_TO_START = 120
_DAEMON_OPTIONS = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.master.rest.enabled=false -Dspark.worker.cleanup.enabled=true"
)


class Standalone:
    """The folder holds its logs, its workers' files and its process ids, so another process can stop it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._state = self.folder / "processes.json"

    def start(self, workers: int, cores: int, port: int) -> str:
        """Returns the master's URL once all workers have joined. Port 0 stands for any free one."""
        if self.processes():
            raise DumpmillError(f"The Spark cluster of {self.folder} is running already; stop it first.")
        try:
            with socket.create_server((_HOST, port)) as probe:
                port = probe.getsockname()[1]
        except OSError:
            raise DumpmillError(f"Port {port} is taken; choose another for the Spark master.") from None
        url = f"spark://{_HOST}:{port}"
        names = [f"worker-{number}" for number in range(1, workers + 1)]
        try:
            self._launch("master", "master.Master", "--port", str(port))
            self._await("master", "I have been elected leader")
            for name in names:
                self.add_worker(name, url, cores)
            for name in names:
                self._await(name, "Successfully registered with master")
        except BaseException:
            self.stop()
            raise
        return url

    def add_worker(self, name: str, url: str, cores: int) -> None:
        self._launch(name, "worker.Worker", "--cores", str(cores), "--work-dir", str(self.folder / name), url)

    def processes(self) -> dict[str, int]:
        """The ids of those that are alive, by name. Each leads a process group."""
        alive = {}
        for name, (pid, started) in self._recorded().items():
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                # An id may have gone to another process since.
                if abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                    alive[name] = pid
        return alive

    def kill(self, name: str) -> None:
        """End one daemon with its executors and their Python workers, as a node's failure would."""
        daemon = psutil.Process(self.processes()[name])
        for process in [daemon, *daemon.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)

    def stop(self) -> bool:
        """Returns whether anything was running."""
        running = self.processes()
        for name in running:
            self.kill(name)
        while self.processes():
            time.sleep(0.05)
        self._state.unlink(missing_ok=True)
        return bool(running)

    def _recorded(self) -> dict[str, tuple[int, float]]:
        return dict(json.loads(self._state.read_bytes())) if self._state.exists() else {}

    def _launch(self, name: str, kind: str, *arguments: str) -> None:
        home = find_installation().home
        own = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": _HOST, "SPARK_DAEMON_JAVA_OPTS": _DAEMON_OPTIONS}
        # The site's own configuration could silence the log lines that say when a daemon is ready.
        own |= {"SPARK_CONF_DIR": str(self.folder), "SPARK_LOCAL_DIRS": str(self.folder / "scratch")}
        command = [str(home / "bin/spark-class"), f"org.apache.spark.deploy.{kind}", "--host", _HOST]
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(
                [*command, "--webui-port", "0", *arguments],
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        started = psutil.Process(process.pid).create_time()
        storage.publish_json(self._state, self._recorded() | {name: (process.pid, started)})

    def _await(self, name: str, line: str) -> None:
        log = self.folder / f"{name}.log"
        deadline = time.monotonic() + _SECONDS_TO_START
        while line.encode() not in log.read_bytes():
            if name not in self.processes() or time.monotonic() > deadline:
                raise DumpmillError(f"Spark's {name} did not start; its log is {log}.")
            time.sleep(0.1)
