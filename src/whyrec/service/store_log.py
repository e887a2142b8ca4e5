"""Append to the log of feedback. Many records cost as few statements as one."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy
from sqlalchemy import ColumnElement, Text, column, select, values

from whyrec.errors import QueryError, WhyrecError
from whyrec.feedback import Connection, Dismissal, Erasure, Feedback, Interaction
from whyrec.service.store_connections import Connections
from whyrec.service.store_database import STEP, Database
from whyrec.service.store_errors import ConflictError, MissingError
from whyrec.service.store_packs import pack_completed, unpack
from whyrec.service.store_removal import blank
from whyrec.service.store_tables import erased, log, state

Row = dict[str, Any]
_BLANK: Row = dict.fromkeys(log.columns.keys())
_AT_ONCE = 5000  # values in one statement


@dataclass(frozen=True)
class Receipt:
    number: int  # the record's place in the log
    replayed: bool = False  # whether its key had been used before, so that nothing was written
    connection: int | None = None  # the id of the connection that it is a step of


class Entry(NamedTuple):
    """The arguments of `Store.append`."""

    record: Feedback
    key: str | None = None
    connection: int | None = None


def appended(
    database: Database, connections: Connections, digest: Callable[[str], str], entries: Sequence[Entry]
) -> list[Receipt | WhyrecError]:
    if any(isinstance(entry.record, Erasure) for entry in entries):
        raise QueryError("An erasure is more than feedback. Use `whyrec forget`, or its route.")
    digest = cache(digest)
    rows, new, outcomes = [_row(entry, digest) for entry in entries], list[Row](), list[Receipt | WhyrecError]()
    with database.writing() as writing:
        earlier, head = _Earlier(writing, entries, rows), writing.execute(select(state.c.head)).scalar_one()
        for entry, row in zip(entries, rows, strict=True):
            try:
                if (receipt := earlier.receipt(entry, row)) is None:
                    row["number"] = head + len(new) + 1
                    if isinstance(entry.record, Connection):
                        row["connection"] = connections.step(writing, entry.record, row["number"], entry.connection)
                    new.append(row)
                    earlier.note(row)
                outcomes.append(receipt or Receipt(row["number"], False, row["connection"]))
            except (ConflictError, MissingError) as error:
                outcomes.append(error)
        if new:
            writing.execute(log.insert(), new)
            # Not a sequence: its numbers can commit out of order, and a reader would pass over the late ones.
            writing.execute(state.update().values(head=head + len(new)))
            pack_completed(writing, head, head + len(new))
    return outcomes


def add_record(writing: sqlalchemy.Connection, record: Feedback, **columns: str) -> None:
    number = writing.execute(state.update().values(head=state.c.head + 1).returning(state.c.head)).scalar_one()
    writing.execute(log.insert(), {"number": number, "type": record.type, "record": _text(record), **columns})


def erase_records(which: ColumnElement[bool], writing: sqlalchemy.Connection) -> int:
    """One step's worth of them."""
    numbers = writing.scalars(select(log.c.number).where(which).limit(STEP)).all()
    unpack(writing, numbers)
    return blank(writing, log, log.c.number.in_(numbers))


class _Earlier:
    """What the log already holds that bears on these entries. Two equal rows of one array are two events."""

    def __init__(self, writing: sqlalchemy.Connection, entries: Sequence[Entry], rows: Sequence[Row]) -> None:
        self._writing, self._gone = writing, set[str]()
        self._by_key: dict[str, Any] = {}
        self._events: dict[str, list[int]] = {}  # by text, the numbers of those that were not undone
        self._changed: set[tuple[str | None, ...]] = set()
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            if keys := [row["key"] for row in some if row["key"]]:
                self._by_key |= {
                    own.key: own._asdict() for own in writing.execute(log.select().where(log.c.key.in_(keys)))
                }
            if people := {row["person"] for row in some if row["person"]}:
                self._gone.update(writing.scalars(erased.select().where(erased.c.person.in_(people))))
        dated = (row for entry, row in zip(entries, rows, strict=True) if _may_repeat(entry) and row["type"] == "event")
        pairs = list({(row["person"], row["item"]) for row in dated})
        for start in range(0, len(pairs), _AT_ONCE):
            self._read_events(pairs[start : start + _AT_ONCE])

    def receipt(self, entry: Entry, row: Row) -> Receipt | None:
        """That of the write which this one repeats. It raises if the record may not be written."""
        if first := self._by_key.get(row["key"]):
            if first["fingerprint"] != row["fingerprint"]:
                raise ConflictError("This idempotency key was used for another write. Give each write its own key.")
            return Receipt(first["number"], True, first["connection"])
        if _may_repeat(entry) and (number := self._repeated(entry.record, row)):
            return Receipt(number, True)
        if row["person"] in self._gone:
            raise ConflictError("This user was erased, so nothing more is kept about them. Use a new id.")
        return None

    def note(self, row: Row) -> None:
        self._changed.add((row["type"], row["person"], row["item"]))
        if row["key"]:
            self._by_key[row["key"]] = row

    def _read_events(self, pairs: list[tuple[str, str]]) -> None:
        wanted = values(column("person", Text), column("item", Text), name="wanted").data(pairs).cte("pairs")
        joined = wanted.join(log, (log.c.person == wanted.c.person) & (log.c.item == wanted.c.item))
        found = self._writing.execute(select(log.c.number, log.c.type, log.c.record).select_from(joined))
        for number, type_, text in sorted(found):
            if type_ == "event":
                self._events.setdefault(text, []).append(number)
            elif type_ == "retraction" and (same := self._events.get(json.dumps(json.loads(text) | {"type": "event"}))):
                same.pop(0)

    def _repeated(self, record: Feedback, row: Row) -> int | None:
        """The number of the same record, if it still stands."""
        if isinstance(record, Interaction):
            same = self._events.get(row["record"])
            return same.pop(0) if same else None
        if (row["type"], row["person"], row["item"]) in self._changed:
            return None
        subject = log.select().filter_by(type=row["type"], person=row["person"], item=row["item"])
        last = self._writing.execute(subject.order_by(log.c.number.desc()).limit(1)).first()
        return last.number if last and last.record == row["record"] else None


def _may_repeat(entry: Entry) -> bool:
    """Without a time, two equal records may both be meant."""
    timed = "time" in entry.record.model_fields_set
    return timed and entry.key is None and entry.record.type not in ("connection", "retraction")


def _row(entry: Entry, digest: Callable[[str], str]) -> Row:
    record, key, connection = entry
    user, item = getattr(record, "user", None), getattr(record, "item", None)
    row = _BLANK | {"type": record.type, "record": _text(record)}
    row |= {"person": user and digest(user), "item": item and digest(item)}
    if key is not None:
        fingerprint = digest(json.dumps([_stated(record), connection], sort_keys=True))
        row |= {"key": digest(json.dumps(key)), "fingerprint": fingerprint}
    return row


def _stated(record: Feedback) -> dict[str, object]:
    """What a key's fingerprint covers. Stores hold those of dismissals from before they could be undone."""
    unstated = {"time"} - record.model_fields_set
    if isinstance(record, Dismissal) and record.dismissed:
        unstated.add("dismissed")
    return record.model_dump(mode="json", exclude=unstated)


def _text(record: Feedback) -> str:
    return json.dumps(record.model_dump(mode="json"))
