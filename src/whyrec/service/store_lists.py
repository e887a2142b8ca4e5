"""The record of served lists. A request only queues its list; a thread writes the queue in batches."""

import json
import logging
import re
import threading
import time
import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from secrets import token_hex

from sqlalchemy import Connection, select

from whyrec.service.store_database import STEP, Database
from whyrec.service.store_errors import MissingError, StoreDownError
from whyrec.service.store_experiments import Exposure, assign
from whyrec.service.store_removal import blank
from whyrec.service.store_tables import erased, lists, named
from whyrec.service.telemetry import log, log_store_fault

RETENTION_DAYS = 30
_DAY = 86_400
_PAUSE = 0.25  # seconds between batches
_LATENESS = 3  # seconds for which another worker may still hold a list in its queue
_MOST_QUEUED = 64 * 2**20  # bytes
_BUFFER = 200  # expired lists that stay as blanks, since SQLite moves the rows next to those that it deletes
_IS_BLANK = lists.c.version.startswith(" ")
_ID = re.compile(r"[0-9a-f]{32}")
# Where an answer gives a person's id: a ledger's line about a contact, and a member of a group.
_PERSON = re.compile(rb'"user(?:s",\s*"ref)?":\s*("(?:[^"\\]|\\.)*")')


@dataclass(frozen=True)
class Served:
    id: str
    time: datetime
    owner: str | None  # the user that it was served to
    version: str  # of the model
    body: bytes = field(repr=False)  # the answer as JSON, with its ledgers
    bound: bool = False  # whether a bound key asked; any other list may rest on one stranger
    exposure: Exposure | None = None  # if it is part of an experiment


class Lists:
    def __init__(self, database: Database, digest: Callable[[str], str]) -> None:
        self._database, self._digest = database, digest
        self.days: float = RETENTION_DAYS
        self._queue: dict[str, Served] = {}
        self._bytes = self._dropped = 0
        self._queueing, self._flushing, self._closed = threading.Lock(), threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def add(
        self, owner: str | None, version: str, body: bytes, bound: bool = False, exposure: Exposure | None = None
    ) -> str:
        """Returns the list's id at once. A crash loses the lists of the last moment."""
        now = datetime.now(UTC)
        served = Served(
            f"{int(now.timestamp() * 1000):012x}{token_hex(10)}", now, owner, version, body, bound, exposure
        )
        with self._queueing:
            if self._bytes + len(body) > _MOST_QUEUED:
                self._dropped += 1
            else:
                self._queue[served.id] = served
                self._bytes += len(body)
        self.start()
        return served.id

    def get(self, id_: str) -> Served:
        if id_ in self._queue:
            self.flush()
        wanted = lists.select().where(lists.c.id == id_, lists.c.time > self._oldest())
        while _ID.fullmatch(id_):
            for row in self._database.read(wanted):
                served = datetime.fromtimestamp(row.time, UTC)
                exposure = Exposure(row.experiment, row.variant) if row.experiment else None
                body = zlib.decompress(row.body)
                return Served(row.id, served, row.owner, row.version, body, bool(row.bound), exposure)
            if abs(time.time() - int(id_[:12], 16) / 1000) > _LATENESS:
                break
            time.sleep(_PAUSE / 4)
        raise MissingError(f"No list has that id. Check it; lists are kept for {self.days:g} days.")

    def flush(self) -> None:
        with self._flushing:
            with self._queueing:
                waiting = list(self._queue.values())
            for start in range(0, len(waiting), STEP):
                self._write(batch := waiting[start : start + STEP])
                with self._queueing:
                    self._bytes -= sum(len(self._queue.pop(served.id).body) for served in batch)

    def expire(self) -> bool:
        """Delete some of the lists that are too old, and say whether more are left."""
        old = select(lists.c.id, _IS_BLANK).where(lists.c.time <= self._oldest()).order_by(lists.c.time)
        rows = self._database.read(old.limit(STEP + _BUFFER))
        last = [id_ for id_, is_blank in rows[-_BUFFER:] if not is_blank] if len(rows) < STEP + _BUFFER else []
        if (ids := [row.id for row in rows[:-_BUFFER]]) or last:
            with self._database.writing() as writing:
                _blank(writing, last)
                writing.execute(named.delete().where(named.c.list.in_(ids)))
                writing.execute(lists.delete().where(lists.c.id.in_(ids)))
        return len(ids) == STEP

    def erase(self, people: Collection[str]) -> int:
        """All that were served to these people, or name them. They are given as digests."""
        theirs = select(named.c.list).where(named.c.person.in_(people)).limit(STEP)
        return self._database.in_steps(lambda writing: _blank(writing, writing.scalars(theirs).all()))

    def erase_showing(self, item: str) -> int:
        """For a partner who is a person. Items have no index, so it reads every list."""
        time.sleep(2 * _PAUSE)  # for the other workers' queues
        self.flush()
        spelled = b"|".join(re.escape(json.dumps(item, ensure_ascii=plain).encode()) for plain in (True, False))
        naming = re.compile(rb'"item(?:",\s*"ref)?":\s*(?:%b)' % spelled)
        page, last, count = select(lists.c.id, lists.c.body).where(~_IS_BLANK).order_by(lists.c.id).limit(STEP), "", 0
        while rows := self._database.read(page.where(lists.c.id > last)):
            if ids := [row.id for row in rows if naming.search(zlib.decompress(row.body))]:
                with self._database.writing() as writing:
                    _blank(writing, ids)
            last, count = rows[-1].id, count + len(ids)
        return count

    def start(self) -> None:
        """Write and expire in the background until `close`."""
        with self._queueing:
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep, name="whyrec-lists", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread is not None:
            self._thread.join()
        with suppress(StoreDownError):
            self.flush()

    def _keep(self) -> None:
        due, cause = 0.0, None
        while not self._closed.wait(_PAUSE):
            try:
                self.flush()
                if time.monotonic() >= due and not self.expire():
                    due = time.monotonic() + 60
                if self._dropped:
                    log("lists_not_recorded", logging.WARNING, count=self._dropped)
                    self._dropped = 0
                cause = None
            except StoreDownError as error:  # the queue waits for the next round
                if error.cause != cause:
                    log_store_fault(error)
                cause = error.cause

    def _write(self, batch: list[Served]) -> None:
        people = {served.id: {self._digest(user) for user in _people(served)} for served in batch}
        rows = [_row(served) for served in batch]
        with self._database.writing() as writing:
            # Someone may have been erased while their list waited, and a write that seemed to fail may have been made.
            gone = set(writing.scalars(erased.select().where(erased.c.person.in_(set().union(*people.values())))))
            written = set(writing.scalars(select(lists.c.id).where(lists.c.id.in_(people))))
            kept = {id_: own for id_, own in people.items() if id_ not in written and not own & gone}
            if kept:
                writing.execute(lists.insert(), [row for row in rows if row["id"] in kept])
            if pairs := [{"list": id_, "person": person} for id_, own in kept.items() for person in own]:
                writing.execute(named.insert(), pairs)
            shown = [(own.owner, own.time.timestamp(), own.exposure) for own in batch if own.owner and own.exposure]
            assign(writing, [(person, *own) for own in shown if (person := self._digest(own[0])) not in gone])

    def _oldest(self) -> float:
        return time.time() - self.days * _DAY


def _row(served: Served) -> dict[str, object]:
    row = vars(served) | {"time": served.time.timestamp(), "body": zlib.compress(served.body, 1)}
    del row["exposure"]
    return row | (served.exposure.columns() if served.exposure else dict.fromkeys(("experiment", "variant", "items")))


def _people(served: Served) -> set[str]:
    people = {json.loads(quoted) for quoted in set(_PERSON.findall(served.body))}
    return people if served.owner is None else people | {served.owner}


def _blank(writing: Connection, ids: Sequence[str]) -> int:
    writing.execute(named.delete().where(named.c.list.in_(ids)))
    blank(writing, lists, lists.c.id.in_(ids))
    return len(ids)
