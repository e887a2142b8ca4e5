"""What the service keeps: the numbered log of feedback, with connections, served lists and keys beside it."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, select

from whyrec.errors import WhyrecError
from whyrec.feedback import (
    RECORDS,
    Erasure,
    Feedback,
    Hiding,
    Interaction,
    Retraction,
    digest_of,
)
from whyrec.live.event_table import EventTable
from whyrec.service import store_tables as tables
from whyrec.service.keys import Keys
from whyrec.service.store_connections import Connections
from whyrec.service.store_database import Database
from whyrec.service.store_errors import StoreDownError
from whyrec.service.store_experiments import Experiments
from whyrec.service.store_health import WriteTrial
from whyrec.service.store_lists import Lists
from whyrec.service.store_log import Entry, add_record, appended, erase_records
from whyrec.service.store_log import Receipt as Receipt
from whyrec.service.store_packs import Packs
from whyrec.service.store_place import beside
from whyrec.service.store_schema import migrate
from whyrec.service.store_tables import log, state

_HEAD = select(state.c.head)
_FEEDBACK = TypeAdapter[Feedback](Feedback)
_PAGE = 10_000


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
        self.packs = Packs(database)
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
        return self._records(after, upto, log.c.type == only if only else log.c.record.startswith("{"))

    def backlog(self, after: int, upto: int) -> tuple[EventTable, list[Feedback]]:
        """The same records, far sooner and smaller: the events as columns, and the others."""
        others = self._records(after, upto, log.c.type.in_(RECORDS.keys() - {"event"}))
        return self.packs.events(after, upto), list(others)

    def _records(self, after: int, upto: int, which: ColumnElement[bool]) -> Iterator[Feedback]:
        wanted = select(log.c.number, log.c.record).where(which, log.c.number <= upto).order_by(log.c.number)
        while after < upto:
            rows = self.database.read(wanted.where(log.c.number > after).limit(_PAGE))
            yield from (_FEEDBACK.validate_json(row.record) for row in rows)
            after = rows[-1].number if len(rows) == _PAGE else upto

    def append(self, record: Feedback, key: str | None = None, *, connection: int | None = None) -> Receipt:
        """Durable once it returns. The same `key` with the same record writes nothing more.

        Without a key, nor does the repeat of a record that states its time, unless that record was undone since.

        A `Connection` record also moves the connection with that id, by default the pair's latest.
        """
        (outcome,) = self.append_all([Entry(record, key, connection)])
        if isinstance(outcome, WhyrecError):
            raise outcome
        return outcome

    def append_all(self, entries: Sequence[Entry]) -> list[Receipt | WhyrecError]:
        """`append` for each, in one transaction. One that is refused gives its error, and stops no other."""
        return appended(self.database, self.connections, self._digest, entries) if entries else []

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
        people, item = {self._digest(user): user for user in sorted(spellings)}, partner and self._digest(partner)
        with self.database.writing() as writing:  # from its end on, nothing more of theirs is read or written
            if not self.database.file:
                writing.exec_driver_sql("SET LOCAL statement_timeout = 0")
            for person, user in people.items():
                counts["connections"] += self.connections.erase(writing, person=person)
                counts["keys"] += self.keys.erase(writing, user)
                counts["assignments"] += self.experiments.erase(writing, person)
                if not writing.scalar(tables.erased.select().filter_by(person=person)):
                    writing.execute(tables.erased.insert(), {"person": person})
                    add_record(writing, Erasure.hashed(user, self.salt))
            if partner and item:
                counts["connections"] += self.connections.erase(writing, item=item)
                self.experiments.erase_pitches(writing, partner)
                add_record(writing, Hiding(item=partner), item=item)
        theirs = [log.c.person.in_(people), *[(log.c.item == item) & (log.c.type != "hiding")] * bool(item)]
        counts["feedback"] = sum(self.database.in_steps(partial(erase_records, which)) for which in theirs)
        counts["lists"] = self.lists.erase(people)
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
