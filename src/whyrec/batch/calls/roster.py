"""The customers that a table is about, and the columns that open each of their rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from whyrec.batch.calls.customer_columns import Cells, CustomerColumns
from whyrec.batch.calls.queries import CustomersQuery
from whyrec.batch.calls.table import by_owner, heading
from whyrec.errors import QueryError
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Mask


class Roster:
    def __init__(
        self,
        engine: Engine,
        query: CustomersQuery,
        file: Path | None,
        everyone: list[str],
        own_columns: Iterable[str],
        notes: list[str],
    ) -> None:
        corpus, self._query, taken = engine.corpus, query, ["user", *own_columns]
        if query.top_each and not query.by:
            raise QueryError("--top-each counts the accounts of each owner. Name the owner's column with --by.")
        if query.active_since and not corpus.span_days:
            raise QueryError("--active-since needs times. Add a `time` column to the events, and fit again.")
        known = CustomerColumns(corpus.users, file, notes, engine.overlay.absent(corpus.users))
        carried = {heading(name, taken): cells for name, cells in map(known.column, query.carried)}
        self.by = next(iter(carried)) if query.by else None
        self.by_each = bool(query.top_each)
        self.owners: Cells = carried[self.by] if self.by else [None] * len(corpus.users)
        self.carried = [name for name, cells in carried.items() if cells != known.names()]
        if (names := known.names()) and names not in carried.values():
            carried = {"name": names} | carried
        self._cells: list[Sequence[str | None]] = [corpus.users.ids, *carried.values()]
        self.columns: dict[str, type] = dict.fromkeys(["user", *carried], str)
        self.places = _chosen(engine, query, everyone if query.users is None else query.users, known.kept(query))

    def opening(self, place: int) -> list[str | None]:
        return [cells[place] for cells in self._cells]

    def top(self, best_first: Iterable[int]) -> list[int]:
        kept, counts, most = [], Counter[str | None](), self._query.top_each
        for place in best_first:
            counts[self.owners[place]] += 1
            if not most or counts[self.owners[place]] <= most:
                kept.append(place)
        return kept[: self._query.top]

    def by_owner(self, places: Iterable[int]) -> list[int]:
        """Each owner's stay in their order."""
        return sorted(places, key=lambda place: by_owner(self.owners[place]))


def _chosen(engine: Engine, query: CustomersQuery, ids: Sequence[str], kept: Mask) -> list[int]:
    corpus, overlay = engine.corpus, engine.overlay
    if query.active_since:
        past, active = corpus.histories, np.zeros(len(kept), bool)
        if query.active_since > day_of(corpus.now):
            raise QueryError(
                f"The data ends on {day_of(corpus.now)}. Give that day or an earlier one as --active-since."
            )
        active[past.row[past.last >= midnight(query.active_since)]] = True
        active[[place for id_ in overlay.added if (place := corpus.users.find(id_)) is not None]] = True
        kept = kept & active
    places = dict.fromkeys(corpus.users.place(id_, overlay.erased) for id_ in ids)
    if not (chosen := [place for place in places if kept[place]]):
        if not places:
            raise QueryError("There are no customers to list. Fit on data with a user column, or name some.")
        raise QueryError(f"None of the {len(places):,} customers meets every condition. Check or loosen them.")
    return chosen


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
