"""The service under load on `retail`: lists, lists across a model swap and beside long ones, and arrays of events."""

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
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import uvloop

import whyrec
from benchmarks import common
from whyrec.runtime.parallel import cores
from whyrec.service.store import Store

CONNECTIONS = 16
ARRAY = 1000
HEADER = ["load", "a second", "p50, ms", "p99, ms", "errors"]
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

    def row(self, name: str) -> list[object]:
        cuts = quantiles(self.latencies, n=100, method="inclusive")
        return [name, f"{self.rate:,.1f}", *(f"{cuts[at] * 1e3:.1f}" for at in (49, 98)), self.errors]


def request(route: str, secret: str, body: object = None) -> bytes:
    text = "" if body is None else json.dumps(body)
    headers = f"Host: localhost\r\nAuthorization: Bearer {secret}\r\nContent-Type: application/json"
    line = f"{'POST' if text else 'GET'} {route} HTTP/1.1"
    return f"{line}\r\n{headers}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


async def _connection(port: int, requests: Iterator[bytes], end: float, load: Load) -> None:
    """Bare sockets, since an HTTP client would take much of the processor from the service."""
    while time.perf_counter() < end:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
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


async def drive(port: int, requests: Sequence[bytes], seconds: float, server: int, connections: int) -> Load:
    began, endless, load = time.perf_counter(), cycle(requests), Load()

    async def sample() -> None:
        for at in range(SAMPLES + 1):
            await asyncio.sleep(began + seconds * at / SAMPLES - time.perf_counter())
            load.memory.append(private_mib(server))

    await asyncio.gather(sample(), *(_connection(port, endless, began + seconds, load) for _ in range(connections)))
    load.seconds = time.perf_counter() - began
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


class Site:
    """A running service, with a key for it."""

    def __init__(self, model: Path, port: int, server: int) -> None:
        self.model, self.port, self.server = model, port, server
        self.fitted = fitted = whyrec.load(model, mapped=False)
        self.users = random.Random(0).sample(fitted.users, len(fitted.users))
        with Store.of(model) as store:
            _, self.secret = store.keys.add(["read", "write", "admin"])

    def lists(self, **query: object) -> list[bytes]:
        return [request("/v1/recommend", self.secret, {"user": user, **query}) for user in self.users]

    def run(self, requests: Sequence[bytes], seconds: float, connections: int = CONNECTIONS) -> Load:
        return uvloop.run(drive(self.port, requests, seconds, self.server, connections))


def events(model: whyrec.Model, count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Visits of ten events by random users, each with its time."""
    draw, users, items = random.Random(seed), model.users, model.items
    for at in range(count):
        if not at % 10:
            user = draw.choice(users)
        when = datetime.fromtimestamp(model.engine.corpus.now + seed * count + at, UTC).isoformat()
        yield {"user": user, "item": draw.choice(items), "kind": draw.choice(("view", "purchase")), "time": when}


def measure_lists(site: Site, seconds: float) -> None:
    site.run(site.lists(), min(seconds, 10))
    loads = {
        "GET /v1/me": site.run([request("/v1/me", site.secret)], min(seconds / 3, 10)),
        "lists with reasons and lines by source": site.run(site.lists(), seconds),
        "lists with reasons (`audit` false)": site.run(site.lists(audit=False), seconds),
    }
    common.print_table(HEADER, [load.row(name) for name, load in loads.items()])
    for name, load in list(loads.items())[1:]:
        print(f"Private memory under {name}, MiB: {', '.join(f'{mib:.0f}' for mib in load.memory)}.")


def measure_swap(site: Site, seconds: float) -> None:
    (old,) = site.run(site.lists(), min(seconds, 10)).versions
    site.fitted.without_users(["nobody"]).save(site.model)  # the same answers from another file
    began, load = time.perf_counter(), site.run(site.lists(), seconds)
    common.print_table(HEADER, [load.row("lists across a swap")])
    print(f"The old model last answered {load.versions.get(old, began) - began:.1f} s after its file was replaced.")


def measure_events(site: Site, seconds: float) -> None:
    arrays = (list(events(site.fitted, ARRAY, seed)) for seed in range(int(seconds * 30)))  # more than will be sent
    load = site.run([request("/v1/events", site.secret, rows) for rows in arrays], seconds, 4)
    common.print_table(HEADER, [load.row(f"arrays of {ARRAY:,} events")])
    with Store.of(site.model) as store:
        print(f"{store.head() / load.seconds:,.0f} events a second reached the log.")


def measure_long(site: Site, seconds: float) -> None:
    plain, long, rows = site.lists(), site.lists(k=200, explain="detailed"), []

    async def both(connections: int) -> list[Load]:
        loads = (plain, connections), (long, 4)
        return await asyncio.gather(*(drive(site.port, own, seconds, site.server, n) for own, n in loads))

    site.run(long, 2, 4)
    site.run(plain, min(seconds, 10))
    for connections in (1, CONNECTIONS):
        rows.append(site.run(plain, seconds, connections).row(f"plain lists, {connections} at a time"))
        beside, others = uvloop.run(both(connections))
        rows += [beside.row("the same, beside long ones"), others.row("those: k=200 and detailed, 4 at a time")]
    common.print_table(HEADER, rows)


PARTS = {"lists": measure_lists, "swap": measure_swap, "long": measure_long, "events": measure_events}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="by default all")
    parser.add_argument("--seconds", type=float, default=60, help="how long each load lasts")
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--model", type=Path, help="a model of `retail`, in place of fitting one")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        model = Path(folder, "retail.whyrec")
        common.place_model(arguments.sets, "retail", arguments.model, model)
        with serving(model, arguments.workers) as (port, server):
            site = Site(model, port, server)
            site.run(site.lists(), 1)  # until the workers are up
            for part in arguments.part or PARTS:
                PARTS[part](site, arguments.seconds)


if __name__ == "__main__":
    main()
