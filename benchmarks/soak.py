"""Reads, writes and erasures for a long time on a generated shop, through refreshes, kills and a rollback."""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import httpx
import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.service import private_mib
from whyrec.service.freshness import folder_of
from whyrec.service.refitting import refit
from whyrec.service.store import Store

USERS, ITEMS, DAYS, ORDERS_A_DAY = 1000, 400, 200, 60
LEAVERS = 300  # the last users, who may be erased
PATIENCE = 900  # seconds


@dataclass(frozen=True)
class Trial:
    seconds: float = 1800
    refreshes: int = 10
    kills: int = 1  # before each refresh that is left to end
    workers: int = 1
    reads: float = 10  # a second
    writes: float = 3
    erasures: float = 0.05
    sources: tuple[str, ...] | None = None


@dataclass
class Findings:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)  # MiB, after each refresh
    seconds: float = 0


def export(folder: Path, days: int) -> None:
    """The first so many days of one shop, whose customers each keep to a range of its products."""
    dice, rows = np.random.default_rng(0), 2 * DAYS * ORDERS_A_DAY
    users, picks = dice.integers(USERS, size=rows), (ITEMS // 8 * dice.random(rows) ** 2).astype(int)
    times = [datetime(2025, 1, 1) + timedelta(days=row / ORDERS_A_DAY) for row in range(rows)]
    events = {"user": list(map(_user, users)), "item": [f"p{at}" for at in users % 8 * ITEMS // 8 + picks]}
    pl.DataFrame(events | {"time": times}).head(days * ORDERS_A_DAY).write_csv(folder / "events.csv")


def _user(number: int) -> str:
    return f"customer-{number:04}"


class Soak:
    def __init__(self, folder: Path, store: str, trial: Trial) -> None:
        self.data, self.model, self.store, self.trial = folder / "data", folder / "shop.whyrec", store, trial
        self.env = os.environ | {"WHYREC_STORE": store}
        self.found, self.done, self.dice = Findings(), Event(), random.Random(0)
        self.written: dict[int, tuple[str, str]] = {}  # by the number that the service gave
        self.erased: list[str] = []
        self.took = 1.0  # seconds, for the last refresh

    def run(self) -> Findings:
        self.data.mkdir()
        export(self.data, DAYS)
        with Store(self.store) as store:
            secret = store.keys.add(["read", "write", "admin"])[1]
        refit(self.data, self.model, self.store, sources=self.trial.sources)
        with self._serving(secret) as (self.api, server), ThreadPoolExecutor() as pool:
            began, trial = time.monotonic(), self.trial
            rates = {self._read: trial.reads, self._write: trial.writes, self._erase: trial.erasures}
            callers = [pool.submit(self._keep, call, rate) for call, rate in rates.items()]
            try:
                for step in range(1, trial.refreshes + 1):
                    self._step(step)
                    time.sleep(max(began + trial.seconds * step / trial.refreshes - time.monotonic(), 0))
                    self.found.memory.append(private_mib(server))
                    common.log(f"Step {step}: {self.found}")
            finally:
                self.done.set()
            for caller in callers:
                caller.result()
            self.found.seconds = time.monotonic() - began
            self._audit()
        return self.found

    @contextmanager
    def _serving(self, secret: str) -> Iterator[tuple[httpx.Client, int]]:
        log, options = self.model.with_name("log"), ["--port=0", f"--workers={self.trial.workers}"]
        with log.open("w") as errors, self._start("serve", *options, stderr=errors) as server:
            try:
                self._until(lambda: "http://" in log.read_text() or server.poll() is not None)
                if not (address := re.search(r"http://[\d.:]+", log.read_text())):
                    raise SystemExit(log.read_text())
                key, anew = {"Authorization": f"Bearer {secret}"}, httpx.Limits(keepalive_expiry=1)
                with httpx.Client(base_url=address[0], headers=key, limits=anew, trust_env=False, timeout=60) as api:
                    yield api, server.pid
            finally:
                server.terminate()
        self.found.faults += [line for line in log.read_text().splitlines() if re.search("model_refused|fault", line)]

    def _start(self, command: str, *options: str, stderr: object = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        arguments = [sys.executable, "-m", "whyrec", command, str(self.model), *options]
        return subprocess.Popen(arguments, env=self.env, stdout=subprocess.DEVNULL, stderr=stderr)

    def _call(self, kind: str, route: str, body: object = None) -> dict:
        """No request is tried twice."""
        self.found.counts[kind] += 1
        try:
            reply = self.api.get(route) if body is None else self.api.post(route, json=body)
        except httpx.TransportError as error:
            self.found.faults.append(f"{route}: {error!r}")
            return {}
        if not reply.is_success:
            self.found.faults.append(f"{route}: {reply.status_code} {reply.text}")
        return reply.json() if reply.is_success else {}

    def _keep(self, call: Callable[[], None], rate: float) -> None:
        due = time.monotonic()
        while not self.done.wait(max(due - time.monotonic(), 0)):
            call()
            due = max(due + 1 / rate, time.monotonic() - 1)

    def _read(self) -> None:
        self._call("lists", "/v1/recommend", {"user": _user(self.dice.randrange(USERS - LEAVERS))})

    def _write(self) -> None:
        pair = {"user": _user(self.dice.randrange(USERS - LEAVERS)), "item": f"p{self.dice.randrange(ITEMS)}"}
        if receipt := self._call("writes", "/v1/events", pair):
            self.written[receipt["number"]] = pair["user"], pair["item"]

    def _erase(self) -> None:
        if len(self.erased) < LEAVERS:
            user = _user(USERS - 1 - len(self.erased))
            self._call("writes", "/v1/events", {"user": user, "item": "p0"})
            if self._call("erasures", "/v1/erasures", {"user": user}):
                self.erased.append(user)

    def _step(self, step: int) -> None:
        export(self.data, DAYS + 2 * step)
        for kill in range(self.trial.kills):
            self._kill(at_the_swap=(step + kill) % 2 == 1)
        self._start("refresh").wait()
        self.found.counts["refreshes"] += 1
        if (outcome := self._health()["last_refresh"])["status"] != "refreshed":
            self.found.faults.append(f"A refresh ended so: {outcome}")
            return
        self.took = outcome["seconds"]
        self._until(lambda: self._health()["version"] == outcome["version"])
        if step == (self.trial.refreshes + 1) // 2:
            restored = self._call("rollbacks", "/v1/model/rollback", {})
            self._until(lambda: self._health()["version"] == restored["number"] < outcome["version"])

    def _kill(self, at_the_swap: bool) -> None:
        """At any moment from when it has the lock; or within 20 ms of its keeping the old model, as it saves."""
        kept = set(self._files())
        with self._start("refresh") as refresh:
            if at_the_swap:
                self._until(lambda: set(self._files()) - kept or refresh.poll() is not None, 0.005)
            else:
                self._until(lambda: self._health()["refreshing"] or refresh.poll() is not None)
            time.sleep(self.dice.uniform(0, 0.02 if at_the_swap else self.took))
            refresh.kill()
        self.found.counts["kills" if refresh.returncode < 0 else "kills that came too late"] += 1
        if refresh.returncode > 0:
            self.found.faults.append(f"A refresh exited with {refresh.returncode}: {self._health()}")
        for file in self._files():
            try:
                whyrec.load(file, mapped=False)
            except whyrec.ModelFileError as error:
                if file == self.model or file.exists():  # an erasure clears away what a killed swap kept
                    self.found.faults.append(str(error))

    def _files(self) -> list[Path]:
        return [self.model, *folder_of(self.model).glob("*.whyrec")]

    def _health(self) -> dict:
        return self._call("health checks", "/health")

    def _until(self, condition: Callable[[], object], pause: float = 0.25) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(self.found)
            time.sleep(pause)

    def _audit(self) -> None:
        """Each write is in the log and in its user's served history, and no file holds anyone who was erased."""
        by_user = defaultdict(set)
        with Store(self.store) as store:
            for number, (user, item) in self.written.items():
                by_user[user].add(item)
                if not (event := store.event(number)) or (event.user, event.item) != (user, item):
                    self.found.faults.append(f"The write {number} is not in the log.")
        for user, items in by_user.items():  # it refuses to leave out what the history lacks
            self._call("histories checked", "/v1/recommend", {"user": user, "without": sorted(items), "k": 1})
        for file in self.model.parent.rglob("*"):
            if file.is_file() and file.parent != self.data and ".sqlite" not in file.name:
                held = file.read_bytes()
                self.found.faults += [f"{file} holds {user}." for user in self.erased if user.encode() in held]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="the URL of an empty PostgreSQL database; by default SQLite")
    for name, usual in vars(Trial()).items():
        if usual is not None:
            parser.add_argument(f"--{name}", type=Trial.__annotations__[name], default=usual, help=f"default: {usual}")
    given = vars(parser.parse_args())
    with TemporaryDirectory() as folder:
        store = given.pop("store") or f"sqlite:///{folder}/store.sqlite"
        found = Soak(Path(folder), store, Trial(**given)).run()
    rows = [[kind, f"{count:,}", f"{count / found.seconds:.2f}"] for kind, count in found.counts.items()]
    common.print_table([f"in {found.seconds:.0f} s", "count", "a second"], rows)
    print(f"Private memory after each refresh, MiB: {', '.join(f'{mib:.0f}' for mib in found.memory)}.")
    print(*found.faults, f"{len(found.faults)} faults.", sep="\n")
    sys.exit(bool(found.faults))


if __name__ == "__main__":
    main()
