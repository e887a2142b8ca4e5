"""The log's events as columns, a span of numbers to a row, so that a start need not read them one by one."""

import json
from collections.abc import Iterable
from datetime import datetime
from io import BytesIO

import numpy as np
from pydantic_core import from_json
from sqlalchemy import Connection, select

from whyrec.live.event_table import ROW, EventTable
from whyrec.service.store_database import Database
from whyrec.service.store_tables import log, packs, state

SPAN = 2**14  # numbers; a stored pack depends on it
_MARGIN = 4096  # SQLite may leave a stray copy of a row's first page, so that part holds nothing


class Packs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def events(self, after: int, upto: int) -> EventTable:
        tables = []
        for span in range(after // SPAN, -(-upto // SPAN)):
            first, last = max(after, span * SPAN), min(upto, (span + 1) * SPAN)
            with self._database.reading() as reading:
                body = last - first == SPAN and reading.scalar(select(packs.c.body).filter_by(span=span))
                tables.append(_opened(body) if body else _from_log(reading, first, last))
        return EventTable.joined(tables)

    def mend(self, after: int) -> None:
        """Make one of the packs after this number that an erasure took, or that an older store never had."""
        with self._database.reading() as reading:
            whole = range(-(-after // SPAN), reading.execute(select(state.c.head)).scalar_one() // SPAN)
            missing = set(whole).difference(reading.scalars(select(packs.c.span)) if whole else ())
        if missing:
            with self._database.writing() as writing:  # which no erasure overlaps
                _pack(writing, max(missing))


def pack_completed(writing: Connection, before: int, head: int) -> None:
    for span in range(before // SPAN, head // SPAN):
        _pack(writing, span)


def unpack(writing: Connection, numbers: Iterable[int]) -> None:
    """Drop the packs that hold these records."""
    writing.execute(packs.delete().where(packs.c.span.in_({(number - 1) // SPAN for number in numbers})))


def _pack(writing: Connection, span: int) -> None:
    if writing.scalar(select(packs.c.span).filter_by(span=span)) is None:
        table, body = _from_log(writing, span * SPAN, (span + 1) * SPAN), BytesIO()
        body.write(bytes(_MARGIN))
        np.save(body, table.rows)
        body.write(json.dumps([table.users, table.items, table.kinds]).encode())
        writing.execute(packs.insert(), {"span": span, "body": body.getvalue()})


def _opened(body: bytes) -> EventTable:
    file = BytesIO(body)
    file.seek(_MARGIN)
    rows = np.load(file)
    users, items, kinds = json.load(file)
    return EventTable(users, items, kinds, rows)


def _from_log(connection: Connection, after: int, upto: int) -> EventTable:
    wanted = select(log.c.record).where(log.c.type == "event", log.c.number > after, log.c.number <= upto)
    users, items, kinds = (dict[str, int]() for _ in range(3))
    rows = [
        (
            users.setdefault(event["user"], len(users)),
            items.setdefault(event["item"], len(items)),
            kinds.setdefault(event["kind"] or "", len(kinds)),
            event["rating"],
            event["quantity"],
            datetime.fromisoformat(event["time"]).timestamp(),
        )
        for event in map(from_json, connection.scalars(wanted.order_by(log.c.number)).all())
    ]
    return EventTable(list(users), list(items), list(kinds), np.array(rows, ROW))
