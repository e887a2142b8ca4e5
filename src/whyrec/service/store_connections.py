"""Connections between companies and partners. `Store.append` moves them, in step with the log."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy

from whyrec.feedback import Connection
from whyrec.service.store_database import Database
from whyrec.service.store_errors import ConflictError, MissingError
from whyrec.service.store_removal import remove
from whyrec.service.store_tables import connections

State = Literal["requested", "accepted", "declined", "rated"]  # rated once both sides have
_LATEST_FIRST = connections.select().order_by(connections.c.id.desc())
_MISSING = "There is no such connection. List the connections to find its id, or request one."


@dataclass(frozen=True)
class Link:
    """A connection as it stands."""

    id: int
    company: str
    partner: str
    state: State
    requested: datetime
    answered: datetime | None
    company_rating: float | None  # what the company gave
    partner_rating: float | None


class Connections:
    def __init__(self, database: Database, digest: Callable[[str], str]) -> None:
        self._database, self._digest = database, digest

    def get(self, id_: int) -> Link:
        rows = self._database.read(_LATEST_FIRST.where(connections.c.id == id_)) if 0 < id_ < 2**63 else []
        if not rows:
            raise MissingError(_MISSING)
        return _link(rows[0])

    def find(
        self, party: str | None = None, state: State | None = None, *, before: int | None = None, limit: int = 100
    ) -> list[Link]:
        """Newest first. `party` may be on either side; `before` is the last id of the previous page."""
        wanted = _LATEST_FIRST.limit(limit)
        if party is not None:
            digest = self._digest(party)
            wanted = wanted.where((connections.c.person == digest) | (connections.c.item == digest))
        if state is not None:
            wanted = wanted.where(connections.c.state == state)
        if before is not None:
            wanted = wanted.where(connections.c.id < max(0, min(before, 2**62)))
        return [_link(row) for row in self._database.read(wanted)]

    def step(self, writing: sqlalchemy.Connection, record: Connection, number: int, id_: int | None) -> int:
        pair = {"person": self._digest(record.user), "item": self._digest(record.item)}
        wanted = _LATEST_FIRST.filter_by(**pair).limit(1)
        if id_ is not None and record.step != "requested":
            wanted = wanted.filter_by(id=id_ if 0 < id_ < 2**63 else 0)
        row = writing.execute(wanted).first()
        link = _link(row) if row else None
        if record.step == "requested":
            _check_new(link)
            new = {"id": number, "company": record.user, "partner": record.item, "requested": record.time.timestamp()}
            writing.execute(connections.insert(), {**pair, **new, "state": "requested"})
            return number
        if link is None:
            raise MissingError(_MISSING)
        writing.execute(connections.update().filter_by(id=link.id).values(_changes(link, record)))
        return link.id

    def erase(self, writing: sqlalchemy.Connection, **digests: str) -> int:
        return remove(writing, connections.delete().filter_by(**digests))


def _check_new(latest: Link | None) -> None:
    if latest and latest.state == "requested":
        raise ConflictError(f"Connection {latest.id} already asks this partner. Wait for its answer.")
    if latest and latest.state == "accepted" and latest.company_rating is None:
        raise ConflictError(f"These two are connected, by connection {latest.id}. Rate it before asking again.")


def _changes(link: Link, record: Connection) -> dict[str, object]:
    if record.step != "rated":
        if link.state != "requested":
            raise ConflictError(f"Connection {link.id} is already {link.state}. Only a new request can be answered.")
        return {"state": record.step, "answered": record.time.timestamp()}
    if link.state in ("requested", "declined"):
        raise ConflictError(f"Connection {link.id} is {link.state}, so it has no outcome. Rate an accepted one.")
    given = {"company": link.company_rating, "partner": link.partner_rating}
    if given.pop(record.rater) is not None:
        raise ConflictError(f"The {record.rater} has already rated connection {link.id}. Each side rates once.")
    return {f"{record.rater}_rating": record.rating, "state": "accepted" if None in given.values() else "rated"}


def _link(row: Any) -> Link:
    answered = None if row.answered is None else datetime.fromtimestamp(row.answered, UTC)
    requested = datetime.fromtimestamp(row.requested, UTC)
    return Link(
        row.id, row.company, row.partner, row.state, requested, answered, row.company_rating, row.partner_rating
    )
