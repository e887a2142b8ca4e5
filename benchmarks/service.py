"""Explained lists over HTTP on `retail`: rate, latency, errors across a model swap, and memory over time."""

import asyncio
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import whyrec
from benchmarks import common
from whyrec.runtime.parallel import cores
from whyrec.service.store import Store

CONNECTIONS = 16
SAMPLES = 5  # of memory, after the one at the start
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_VERSION = re.compile(rb"whyrec-model: (\w+)", re.IGNORECASE)


@dataclass
class Load:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    errors: int = 0
    versions: dict[bytes, float] = field(default_factory=dict)  # when each model last answered
    memory: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def row(self, name: str, unit: "Load") -> list[object]:
        cuts = quantiles(self.latencies, n=100)
        times = (f"{cuts[at] * 1e3:.0f}" for at in (49, 98))
        return [name, f"{self.rate:,.0f}", f"{self.rate / unit.rate:.2f}", *times, self.errors]


def request(route: str, secret: str, body: object = None) -> bytes:
    text = "" if body is None else json.dumps(body)
    headers = f"Host: localhost\r\nAuthorization: Bearer {secret}\r\nContent-Type: application/json"
    line = f"{'POST' if text else 'GET'} {route} HTTP/1.1"
    return f"{line}\r\n{headers}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


async def _connection(port: int, requests: Iterator[bytes], end: float, load: Load) -> None:
    """Bare sockets, since an HTTP client would take much of the processor from the service."""
    while time.perf_counter() < end:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            while (began := time.perf_counter()) < end:
                writer.write(next(requests))
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(length[1]) if (length := _LENGTH.search(head)) else 0)
                if not head.startswith(b"HTTP/1.1 200"):
                    load.errors += 1
                    continue
                load.latencies.append(time.perf_counter() - began)
                if version := _VERSION.search(head):
                    load.versions[version[1]] = began
        except (OSError, asyncio.IncompleteReadError):
            load.errors += 1
        writer.close()


async def drive(port: int, requests: Sequence[bytes], seconds: float, server: int, load: Load) -> Load:
    """Adds to `load`."""
    began, endless = time.perf_counter(), cycle(requests)

    async def sample() -> None:
        for at in range(SAMPLES + 1):
            await asyncio.sleep(began + seconds * at / SAMPLES - time.perf_counter())
            load.memory.append(private_mib(server))

    await asyncio.gather(sample(), *(_connection(port, endless, began + seconds, load) for _ in range(CONNECTIONS)))
    load.seconds += time.perf_counter() - began
    return load


def private_mib(process: int) -> float:
    """Of a process and its children, on Linux. Mapped files are left out: they are paged in as they are asked for."""
    found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return (int(found[1]) / 1024 if found else 0) + sum(private_mib(int(child)) for child in children)


@contextmanager
def serving(model: Path, workers: int) -> Iterator[tuple[int, int]]:
    """The port and the process."""
    options = ["--port=0", f"--workers={workers}", "--limit=rate=1000000"]
    command, log = [sys.executable, "-m", "whyrec", "serve", str(model), *options], model.with_name("log")
    env = {name: value for name, value in os.environ.items() if name != "WHYREC_STORE"}
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=env) as process:
        try:
            while not (port := re.search(r"127\.0\.0\.1:(\d+) ", log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            yield int(port[1]), process.pid
        finally:
            process.terminate()


def measure(model: Path, seconds: float, workers: int) -> None:
    fitted, successor = whyrec.load(model), model.with_name("next.whyrec")
    fitted.without_users(["nobody"]).save(successor)  # the same answers from another file
    with Store.of(model) as store:
        _, secret = store.keys.add(["read"])
    users = random.Random(0).sample(fitted.users, len(fitted.users))
    lists = [request("/v1/recommend", secret, {"user": user}) for user in users]
    short = min(seconds, 20)
    with serving(model, workers) as (port, server):

        def run(name: str, requests: Sequence[bytes], seconds: float, load: Load | None = None) -> Load:
            common.log(f"{name}, for {seconds:g} s")
            return asyncio.run(drive(port, requests, seconds, server, load or Load()))

        run("Starting", lists, 1)
        run("Warming up", lists, short)
        unit = run("A trivial route", [request("/v1/me", secret)], short / 2)
        steady = run("Lists", lists, seconds)
        successor.replace(model)
        (old,), began, swap = steady.versions, time.perf_counter(), run("Lists across a swap", lists, short)
        while swap.versions.get(old, 0) > time.perf_counter() - 1:
            if swap.seconds > 60:
                raise SystemExit("The old model still answers after a minute.")
            run("Lists across a swap", lists, short, swap)
    rows = [unit.row("GET /v1/me", unit), steady.row("lists", unit), swap.row("lists across a swap", unit)]
    common.print_table(["load", "a second", "÷ GET /v1/me", "p50, ms", "p99, ms", "errors"], rows)
    print(f"Private memory over {seconds:g} s, MiB: {', '.join(f'{mib:.0f}' for mib in steady.memory)}.")
    print(f"The old model last answered {swap.versions.get(old, began) - began:.1f} s after its file was replaced.")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="how long the steady load lasts")
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--model", type=Path, help="a model of `retail`, in place of fitting one")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        model = Path(folder, "retail.whyrec")
        common.place_model(arguments.sets, "retail", arguments.model, model)
        measure(model, arguments.seconds, arguments.workers)


if __name__ == "__main__":
    main()
