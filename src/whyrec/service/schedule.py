"""Refreshes of a model in service. Each runs in a process of its own, so its memory and its faults stay there."""

import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from whyrec.service.freshness import Outcome, last_refresh, reserve
from whyrec.service.store_place import STORE_VARIABLE
from whyrec.service.telemetry import SHARED_METRICS, log

WATCH_SECONDS = 0.5
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_NICENESS = 5  # any lower in priority, and an erasure would wait long while it saves


def as_seconds(period: object) -> object:
    if not isinstance(period, str):
        return period
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", period.strip().lower())) or not float(found[1]):
        raise ValueError(f"{period!r} is no period. Give a number and one of s, m, h, d and w, as in 6h.")
    return float(found[1]) * _UNITS[found[2]]


def start_refresh(path: Path, store: str | None) -> "subprocess.Popen[bytes]":
    """Start `whyrec refresh` at a low priority. Its outcome is recorded beside the model."""
    # In the environment, since anyone can read a command line, and the URL may hold a password.
    env = {name: value for name, value in os.environ.items() if name not in (STORE_VARIABLE, SHARED_METRICS)}
    command, quiet = [sys.executable, "-m", "whyrec", "refresh", str(path.absolute())], subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=env | ({STORE_VARIABLE: store} if store else {})
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    threading.Thread(target=process.wait, name="whyrec-refresh", daemon=True).start()
    return process


@contextmanager
def refreshing(path: Path, store: str | None, every: float | None) -> Iterator[None]:
    """Meanwhile, log how each refresh ends, whoever started it; and start one `every` so many seconds."""
    closed = threading.Event()
    watcher = threading.Thread(target=_watch, args=(path, store, every, closed), name="whyrec-schedule", daemon=True)
    if path.is_file():
        reserve(path)
    watcher.start()
    try:
        yield
    finally:
        closed.set()
        watcher.join()


def _watch(path: Path, store: str | None, every: float | None, closed: threading.Event) -> None:
    """The wait runs from the last refresh or fit, so that restarts neither put a refresh off nor bring one on."""
    logged, _ = last_refresh(path)
    own: subprocess.Popen[bytes] | None = None
    started = 0.0
    while not closed.wait(WATCH_SECONDS):
        last, is_running = last_refresh(path)
        if last and last != logged:
            _log(logged := last)
        if not every or is_running or (own and own.poll() is None) or not path.is_file():
            continue
        try:
            started = started or (last.time.timestamp() if last else path.stat().st_mtime)
            if time.time() >= max(started, last.time.timestamp() if last else 0) + every:
                started = time.time()
                own = start_refresh(path, store)
                log("refresh_started", process=own.pid)
        except OSError as error:
            log("refresh", logging.ERROR, status="failed", cause="fault", reason=f"It cannot start: {error.strerror}.")


def _log(outcome: Outcome) -> None:
    told = {name: getattr(outcome, name) for name in ("status", "cause", "reason", "version", "seconds", "changes")}
    log("refresh", logging.ERROR if outcome.cause else logging.INFO, **told)
