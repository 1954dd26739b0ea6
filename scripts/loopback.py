"""A real Dask scheduler and workers on 127.0.0.1, for the tests and the benchmark."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from distributed import Client

# Without a host, Dask may probe a public address to learn its own, and would serve HTTP on every interface.
_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.workers: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        notice = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(notice))
        while not (notice.exists() and notice.read_text().endswith("}")):
            if self.scheduler.poll() is not None:
                raise RuntimeError(f"the scheduler did not start; see {self._folder / 'log'}")
            time.sleep(0.02)
        self.address: str = json.loads(notice.read_text())["address"]
        return self

    def fill(self, count: int) -> None:
        """Have this many workers alive, each with one thread, and none to restart one that is killed."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", "1"))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)

    def _start(self, role: str, *options: str) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-m", "dask", role, *options, *_PRIVATE]
        settings = os.environ | {"TAGGER_THREADS": "1", "DASK_TEMPORARY_DIRECTORY": str(self._folder)}
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self._folder, env=settings, stdout=log, stderr=log)

    def __exit__(self, *error: object) -> None:
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
