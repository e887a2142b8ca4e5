"""What the service keeps: the numbered log of feedback, with connections, served lists and keys beside it."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

import sqlalchemy
from sqlalchemy import select

from whyrec.errors import QueryError
from whyrec.feedback import (
    Connection,
    Dismissal,
    Erasure,
    Feedback,
    Hiding,
    Interaction,
    Retraction,
    as_feedback,
    digest_of,
)
from whyrec.service import store_tables as tables
from whyrec.service.keys import Keys
from whyrec.service.store_connections import Connections
from whyrec.service.store_database import Database
from whyrec.service.store_errors import ConflictError, StoreDownError
from whyrec.service.store_experiments import Experiments
from whyrec.service.store_health import WriteTrial
from whyrec.service.store_lists import Lists
from whyrec.service.store_place import beside
from whyrec.service.store_schema import migrate
from whyrec.service.store_tables import log, state

_HEAD = select(state.c.head)
_PAGE = 10_000


@dataclass(frozen=True)
class Receipt:
    number: int  # the record's place in the log
    replayed: bool = False  # whether its key had been used before, so that nothing was written
    connection: int | None = None  # the id of the connection that it is a step of


class Store:
    """Safe to share between threads. Any method may raise `StoreDownError`."""

    def __init__(self, place: str | Path, *, create: bool = True) -> None:
        self.database = database = Database(place, create)
        try:
            migrate(database)
            ((self.id, self.salt),) = database.read(select(state.c.id, state.c.salt))
        except StoreDownError as error:
            database.close()
            advice = f"Check {database.file}." if database.file else "Check its URL, and that the database runs."
            raise StoreDownError(f"Cannot open the store: {error.cause}. {advice}") from None
        self._digest = partial(digest_of, salt=self.salt)
        self.keys = Keys(database, self._digest)
        self.connections = Connections(database, self._digest)
        self.lists = Lists(database, self._digest)
        self.experiments = Experiments(database)
        self.write_trial = WriteTrial(database)

    @classmethod
    def of(cls, model: str | PathLike[str], url: str | Path | None = None, *, create: bool = True) -> Self:
        """The store at `url`, or else the one beside the model."""
        return cls(url or beside(model), create=create)

    def head(self) -> int:
        """The last number given out. Every record up to it can be read."""
        return int(self.database.read(_HEAD)[0][0])

    def records(self, after: int, upto: int, only: str | None = None) -> Iterator[Feedback]:
        """In order; `only` names a type. An erasure leaves gaps in the numbers."""
        wanted = select(log.c.number, log.c.record).where(log.c.number <= upto).order_by(log.c.number).limit(_PAGE)
        if only:
            wanted = wanted.where(log.c.type == only)
        while after < upto:
            rows = self.database.read(wanted.where(log.c.number > after))
            yield from (as_feedback(json.loads(row.record)) for row in rows)
            after = rows[-1].number if len(rows) == _PAGE else upto

    def append(self, record: Feedback, key: str | None = None, *, connection: int | None = None) -> Receipt:
        """Durable once it returns. The same `key` with the same record writes nothing more.

        Without a key, nor does the repeat of a record that states its time, unless that record was undone since.

        A `Connection` record also moves the connection with that id, by default the pair's latest.
        """
        if isinstance(record, Erasure):
            raise QueryError("An erasure is more than feedback. Use `whyrec forget`, or its route.")
        user, item = getattr(record, "user", None), getattr(record, "item", None)
        row = {"person": user and self._digest(user), "item": item and self._digest(item)}
        if key is not None:
            fingerprint = self._digest(json.dumps([_stated(record), connection], sort_keys=True))
            row |= {"key": self._digest(json.dumps(key)), "fingerprint": fingerprint}
        with self.database.writing() as writing:
            if key is not None and (first := writing.execute(log.select().where(log.c.key == row["key"])).first()):
                if first.fingerprint != row["fingerprint"]:
                    raise ConflictError("This idempotency key was used for another write. Give each write its own key.")
                return Receipt(first.number, True, first.connection)
            if key is None and (repeated := _repeated(writing, record, row["person"], row["item"])):
                return Receipt(repeated, True)
            if user and writing.scalar(tables.erased.select().where(tables.erased.c.person == row["person"])):
                raise ConflictError("This user was erased, so nothing more is kept about them. Use a new id.")
            number = _next_number(writing)
            moved = (
                self.connections.step(writing, record, number, connection) if isinstance(record, Connection) else None
            )
            writing.execute(log.insert(), row | _row(number, record) | {"connection": moved})
        return Receipt(number, False, moved)

    def event(self, number: int) -> Interaction | None:
        found = self.records(number - 1, number) if 0 < number < 2**63 else ()
        return next((record for record in found if isinstance(record, Interaction)), None)

    def retract(self, number: int, event: Interaction) -> Receipt:
        """Undo the event with this number, once however often it is asked."""
        return self.append(Retraction.of(event), f"retraction of {number}")

    def has_used(self, key: str) -> bool:
        return bool(self.database.read(select(log.c.number).where(log.c.key == self._digest(json.dumps(key)))))

    def erase(self, spellings: Collection[str], partner: str | None = None) -> dict[str, int]:
        """Delete what is held under a person's ids, and log a digest of each. Returns how much went, by kind.

        `partner` is the item that they also are. Its records go too, and it is hidden.
        """
        counts = dict.fromkeys(("feedback", "connections", "lists", "keys", "assignments"), 0)
        with self.database.writing() as writing:
            if not self.database.file:
                writing.exec_driver_sql("SET LOCAL statement_timeout = 0")
            for user in sorted(spellings):
                person = self._digest(user)
                counts["feedback"] += writing.execute(log.delete().filter_by(person=person)).rowcount
                counts["connections"] += self.connections.erase(writing, person=person)
                counts["lists"] += self.lists.erase(writing, user)
                counts["keys"] += self.keys.erase(writing, user)
                counts["assignments"] += self.experiments.erase(writing, person)
                if not writing.scalar(tables.erased.select().filter_by(person=person)):
                    writing.execute(tables.erased.insert(), {"person": person})
                    writing.execute(log.insert(), _row(_next_number(writing), Erasure.hashed(user, self.salt)))
            if partner is not None:
                item = self._digest(partner)
                about = log.delete().where(log.c.item == item, log.c.type != "hiding")
                counts["feedback"] += writing.execute(about).rowcount
                counts["connections"] += self.connections.erase(writing, item=item)
                self.experiments.erase_pitches(writing, partner)
                writing.execute(log.insert(), _row(_next_number(writing), Hiding(item=partner)) | {"item": item})
        return counts

    def skip_to(self, number: int) -> None:
        """After a restore, a model may have read further than the log goes. New records must come after that."""
        with self.database.writing() as writing:
            writing.execute(state.update().where(state.c.head < number).values(head=number))

    def close(self) -> None:
        self.lists.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _stated(record: Feedback) -> dict[str, object]:
    """What a key's fingerprint covers. Stores hold those of dismissals from before they could be undone."""
    unstated = {"time"} - record.model_fields_set
    if isinstance(record, Dismissal) and record.dismissed:
        unstated.add("dismissed")
    return record.model_dump(mode="json", exclude=unstated)


def _repeated(writing: sqlalchemy.Connection, record: Feedback, person: str | None, item: str | None) -> int | None:
    """The number of the same record, if it is the last word on its subject. Without a time, two may both be meant."""
    if "time" not in record.model_fields_set or isinstance(record, Connection | Retraction):
        return None
    subject = log.c.type == record.type
    if isinstance(record, Interaction):
        subject = log.c.record.in_([_text(record), _text(Retraction.of(record))])
    latest = log.select().where(log.c.person == person, log.c.item == item, subject).order_by(log.c.number.desc())
    row = writing.execute(latest.limit(1)).first()
    return row.number if row and row.record == _text(record) else None


def _next_number(writing: sqlalchemy.Connection) -> int:
    # Not a sequence: its numbers can commit out of order, and a reader would pass over the late ones.
    return int(writing.execute(state.update().values(head=state.c.head + 1).returning(state.c.head)).scalar_one())


def _row(number: int, record: Feedback) -> dict[str, object]:
    return {"number": number, "type": record.type, "record": _text(record)}


def _text(record: Feedback) -> str:
    return json.dumps(record.model_dump(mode="json"))
