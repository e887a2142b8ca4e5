"""How old a model's data is, and how its last refresh ended.

The outcome lies in a file of fixed size that is written in place, so that a full disk can be reported too. A refresh
holds that file's lock while it runs, and the system lets go of it if the process is killed.
"""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import IO, Literal

from pydantic import TypeAdapter, ValidationError

from whyrec.errors import ConfigError
from whyrec.live.erasing import notes_without
from whyrec.model.model import Model
from whyrec.runtime.atomic import OWNER_ONLY, OWNER_ONLY_FOLDER
from whyrec.training.report import Origin

Status = Literal["refreshed", "unchanged", "refused", "failed", "busy"]
Cause = Literal["setup", "unreadable", "columns", "rows", "worse", "cannot_write", "store", "interrupted", "fault"]
BUSY = 75  # EX_TEMPFAIL
# The exit code, and words that quote nothing of the data.
CAUSES: dict[Cause, tuple[int, str]] = {
    "fault": (1, "The refresh met a fault in whyrec."),
    "interrupted": (1, "The refresh was stopped before it ended."),
    "setup": (2, "The model's config or store, or the place of its data, is missing or wrong."),
    "unreadable": (3, "The export is missing, empty or cannot be read."),
    "columns": (3, "The export has lost a column, or a column was renamed."),
    "rows": (3, "The export seems to be cut short, or to repeat its rows."),
    "worse": (4, "The new model did worse than the old on recent events."),
    "cannot_write": (5, "The new model cannot be written. The disk may be full."),
    "store": (5, "The store cannot be read."),
}
_BYTES = 16_384
_LONGEST = 600  # characters of a reason or a check's detail, so that the record fits


@dataclass(frozen=True)
class Check:
    """One test of the new data or the new model against the old."""

    name: Literal["columns", "rows", "accuracy"]
    passed: bool
    detail: str


@dataclass(frozen=True)
class Outcome:
    """How a refresh ended. Unless it is `refreshed`, the model file is as it was."""

    status: Status
    cause: Cause | None  # if it was refused or failed
    reason: str
    time: datetime  # when it ended
    seconds: float = 0.0
    version: int | None = None  # that the file then held
    changes: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        """That of `whyrec refresh`."""
        return CAUSES[self.cause][0] if self.cause else BUSY * (self.status == "busy")

    def discreet(self) -> "Outcome":
        """Without whatever may quote a path or a cell."""
        return replace(self, reason=CAUSES[self.cause][1] if self.cause else self.reason, changes=[], checks=[])


@dataclass(frozen=True)
class Freshness:
    version: int
    data_until: datetime | None  # the export's latest event; None without times
    data_age_seconds: int | None
    refreshing: bool
    last_refresh: Outcome | None


@dataclass(frozen=True)
class _Record:
    last: Outcome | None = None
    started: datetime | None = None  # of a refresh that has not ended


_RECORD = TypeAdapter(_Record)


def require_origin(path: Path, origin: Origin) -> None:
    if origin.lack:
        raise ConfigError(
            f"{path} cannot read its data again: {origin.lack}. "
            f"Run `whyrec refresh {path} --data DATA` once, with --config if it had settings."
        )


def freshness(path: str | PathLike[str], model: Model) -> Freshness:
    """Of `model`, which was loaded from `path`."""
    until = data_until(model)
    age = max(round((datetime.now(UTC) - until).total_seconds()), 0) if until else None
    last, is_running = last_refresh(Path(path))
    return Freshness(model.report.lineage.number, until, age, is_running, last)


def data_until(model: Model) -> datetime | None:
    _, latest = model.engine.corpus.period
    return datetime.fromtimestamp(latest, UTC) if latest > 0 else None


def folder_of(path: Path) -> Path:
    """Where a model's older versions and last outcome lie."""
    return path.absolute().with_name(f"{path.name}.versions")


def last_refresh(path: Path) -> tuple[Outcome | None, bool]:
    """And whether one is running."""
    try:
        with _file_of(path).open("rb", buffering=0) as file:
            is_running = not _locked(file, shared=True)
            record = _read(file)
    except OSError:
        return None, False
    return record.last if is_running else _settled(record), is_running


def reserve(path: Path) -> None:
    """Take the room for an outcome while there is some."""
    with suppress(OSError), _opened(path) as file:
        if not os.fstat(file.fileno()).st_size and _locked(file):
            _write(file, _Record())


class Turn:
    """The right to refresh a model."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        _write(file, _Record(_settled(_read(file)), datetime.now(UTC)))

    def record(self, outcome: Outcome) -> None:
        checks = [replace(own, detail=own.detail[:_LONGEST]) for own in outcome.checks]
        changes = [own[: _LONGEST // 4] for own in outcome.changes[:12]]
        _write(self._file, _Record(replace(outcome, reason=outcome.reason[:_LONGEST], checks=checks, changes=changes)))


@contextmanager
def turn(path: Path) -> Iterator[Turn | None]:
    """None if another refresh has it."""
    with _opened(path) as file:
        deadline = time.monotonic() + 0.25  # a reader holds the lock for a moment
        while not (is_mine := _locked(file)) and time.monotonic() < deadline:
            time.sleep(0.01)
        yield Turn(file) if is_mine else None


def forget_reason(path: Path, ids: Collection[str]) -> None:
    """Why an export could not be read may quote one of its cells."""
    with suppress(OSError), _file_of(path).open("rb+", buffering=0) as file:
        record = _read(file)
        if record.last and record.last.cause and not notes_without([record.last.reason], ids):
            _write(file, replace(record, last=record.last.discreet()))


def _settled(record: _Record) -> Outcome | None:
    """With no refresh running."""
    if record.started is None:
        return record.last
    return Outcome("failed", "interrupted", CAUSES["interrupted"][1], record.started)


def _file_of(path: Path) -> Path:
    return folder_of(path) / "last-refresh"


def _opened(path: Path) -> IO[bytes]:
    folder_of(path).mkdir(OWNER_ONLY_FOLDER, exist_ok=True)
    return open(_file_of(path), "rb+", 0, opener=lambda name, flags: os.open(name, flags | os.O_CREAT, OWNER_ONLY))


def _read(file: IO[bytes]) -> _Record:
    file.seek(0)
    try:
        return _RECORD.validate_json(file.read())
    except ValidationError:
        return _Record()


def _write(file: IO[bytes], record: _Record) -> None:
    with suppress(OSError):  # the caller has the outcome all the same
        file.seek(0)
        file.write(_RECORD.dump_json(record).ljust(_BYTES))


def _locked(file: IO[bytes], shared: bool = False) -> bool:
    """Whether this file now has the lock, until it is closed. Where there are no locks, it always has."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
