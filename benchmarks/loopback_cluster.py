"""A real Dask scheduler and workers, all bound to 127.0.0.1, for the benchmarks and the tests."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

# Without these Dask listens on every interface, and finds its own address by aiming at a public one.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []
        self.address = ""

    def start_scheduler(self) -> subprocess.Popen[bytes]:
        note = self._folder / "scheduler.json"
        scheduler = self._dask("scheduler", ["scheduler", "--port", "0", "--scheduler-file", str(note)], {})
        while not self.address:
            self._pause(scheduler, "scheduler")
            with suppress(FileNotFoundError, ValueError):
                self.address = json.loads(note.read_bytes())["address"]
        return scheduler

    def start_worker(
        self, name: str, threads: int = 1, env: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        options = ["--no-nanny", "--name", name, "--nthreads", str(threads)]
        return self._dask(name, ["worker", self.address, *options], env or {})

    def await_worker(self, worker: subprocess.Popen[bytes], name: str) -> None:
        while b"Registered to" not in (self._folder / f"{name}.log").read_bytes():
            self._pause(worker, name)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def _dask(self, name: str, arguments: list[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "dask", *arguments, *_LOOPBACK]
        environment = {**os.environ, "TMPDIR": str(self._folder), **env}
        with (self._folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self._folder, env=environment)
        self._processes.append(process)
        return process

    def _pause(self, process: subprocess.Popen[bytes], name: str) -> None:
        if process.poll() is not None:
            raise RuntimeError((self._folder / f"{name}.log").read_text())
        time.sleep(0.05)


@contextmanager
def loopback_cluster(folder: Path) -> Iterator[Cluster]:
    """`folder` is the workers' own: they share no files with the command."""
    folder.mkdir()
    cluster = Cluster(folder)
    try:
        yield cluster
    finally:
        cluster.close()
