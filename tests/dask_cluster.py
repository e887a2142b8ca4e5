"""A throwaway Dask cluster on 127.0.0.1, of real `dask scheduler` and `dask worker` processes."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests import waiting

PATIENCE = 120  # seconds; only a failing test waits this long
_LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
until = partial(waiting.until, seconds=PATIENCE)


def require_dask() -> None:
    if not find_spec("distributed"):
        assert not os.environ.get("CI"), "CI needs Dask"
        pytest.skip("Dask is not installed")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster:
    """`client` is the tests' own view of it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.address = folder, f"tcp://127.0.0.1:{free_port()}"
        self.processes: list[subprocess.Popen] = []
        self.workers: dict[str, subprocess.Popen] = {}  # by address
        self.client = None

    def start(self) -> None:
        from distributed import Client

        self.scheduler = self._run("scheduler", "--port", self.address.rpartition(":")[2])
        self.client = Client(self.address, timeout=PATIENCE, set_as_default=False)

    def staff(self, count: int, **environment: str) -> None:
        """Start workers until there are this many."""
        until(lambda: self.client.nthreads().keys() == self.workers.keys())  # the scheduler has missed the killed
        options = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0", "--local-directory", "scratch")
        new = [self._run("worker", self.address, *options, **environment) for _ in range(count - len(self.workers))]
        until(lambda: len(self.client.nthreads()) == count)
        by_id = {process.pid: process for process in (*self.workers.values(), *new)}
        self.workers = {worker: by_id[pid] for worker, pid in self.client.run(os.getpid).items()}

    def kill(self, worker: str) -> None:
        process = self.workers.pop(worker)
        process.kill()
        process.wait()

    def kill_workers(self) -> None:
        for worker in list(self.workers):
            self.kill(worker)
        until(lambda: not self.client.nthreads())

    def set_status(self, name: str, *workers: str) -> None:
        from distributed import Status

        self.client.run(lambda dask_worker: setattr(dask_worker, "status", Status[name]), workers=workers)
        until(lambda: all(self.client.scheduler_info()["workers"][worker]["status"] == name for worker in workers))

    def held(self) -> int:
        return sum(self.client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())

    @contextmanager
    def recording(self) -> Iterator[dict[str, set[str]]]:
        """Afterwards, by the name of a job's function, the workers that ran it."""
        ran: dict[str, set[str]] = {}
        self.client.run(lambda dask_worker: dask_worker.state.log.clear())
        yield ran
        done = self.client.run(lambda dask_worker: [e[0] for e in dask_worker.state.log if e[1] == "put-in-memory"])
        for worker, keys in done.items():
            for key in keys:
                ran.setdefault(key.removeprefix("whyrec_").partition("-")[0], set()).add(worker)

    def stop(self) -> None:
        if self.client:
            self.client.close(timeout=1)
        for process in self.processes:
            process.kill()
            process.wait()

    def _run(self, *arguments: str, **environment: str) -> subprocess.Popen:
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            command = [Path(sys.executable).with_name("dask"), *arguments, *_LOCAL]
            whole = os.environ | {"DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH": "1000000"} | environment
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=whole, stdout=log, stderr=log))
        return self.processes[-1]


@contextmanager
def running(folder: Path) -> Iterator[Cluster]:
    require_dask()
    cluster = Cluster(folder)
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()
