"""Customers' columns, as their file has them or else as the model does; and the customers that meet conditions."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.batch.calls.queries import ColumnsQuery
from whyrec.batch.calls.spelled_ids import Finder
from whyrec.corpus.conditions import BOUNDS
from whyrec.corpus.entities import Entities
from whyrec.data.columns import usual_column
from whyrec.data.formats.files import read_text_table
from whyrec.data.schema import name_key
from whyrec.data.values.numbers import parse_numbers
from whyrec.data.vocabulary import name_score
from whyrec.errors import DataError, QueryError, suggestion
from whyrec.rules import Condition, Only, Range
from whyrec.runtime.arrays import Ints, Mask

Cells = list[str | None]  # by user, then one more for someone unknown, whose place is -1
_FROM_FILE = "give a table that has it, with a row for each customer, as --customers"


class CustomerColumns:
    def __init__(self, users: Entities, file: Path | None, notes: list[str], erased: Ints) -> None:
        self._users, self._notes, self._erased = users, notes, set(erased.tolist())
        self._filed = _read(file, users, notes) if file else {}

    def column(self, name: str) -> tuple[str, Cells]:
        """Its name as the data spells it, and its cells."""
        attributes = self._users.attributes
        for own in sorted(self._filed, key=lambda own: own != name):
            if name_key(own) == name_key(name):
                return own, self._filed[own]
        if field := attributes.find_field(name):
            if attributes.kinds[field] == "text":
                raise QueryError(f"The model keeps only the words of {field!r}. For its text, {_FROM_FILE}.")
            return field, [*(";".join(attributes.exact(at, field)) or None for at in range(len(self._users))), None]
        if name_key(name) in ("name", "title") and (names := self.names()):
            return name, names
        known = list(dict.fromkeys([*self._filed, *attributes.fields]))
        raise QueryError(
            f"The customers have no column {name!r}. {suggestion(name, known) + ' ' if known else ''}"
            f"Add the column to the users table and fit again, or {_FROM_FILE}."
        )

    def names(self) -> Cells | None:
        titles: Cells = [*(title or None for title in self._users.titles), None]
        filed = self._filed.get(usual_column("users", "title", self._filed) or "", titles)
        names = [own or title for own, title in zip(filed, titles, strict=True)]
        return names if any(names) else None

    def kept(self, query: ColumnsQuery) -> Mask:
        kept, gone = np.ones(len(self._users) + 1, bool), {self._users.ids[at] for at in self._erased}
        for rule in (*([Only(where=query.customer_where)] if query.customer_where else ()), *query.customer_rules):
            met = np.full(len(kept), rule.items is None)
            met[[self._users.place(id_, gone) for id_ in rule.items or ()]] = True
            for name, condition in rule.where.items():
                met &= self._meeting(name, condition)
            kept &= met if isinstance(rule, Only) else ~met
        return kept

    def _meeting(self, name: str, condition: Condition) -> Mask:
        name, cells = self.column(name)
        cells = [None if at in self._erased else cell for at, cell in enumerate(cells)]  # or advice would quote them
        if isinstance(condition, Range):
            numbers = parse_numbers(pl.Series(name, cells, pl.String), table="users").to_numpy()
            if not (met := ~np.isnan(numbers)).any():
                raise QueryError(f"{name} is not a number, so it has no range. Give the values wanted instead.")
            for bound, limit in condition.model_dump(exclude_none=True).items():
                met &= BOUNDS[bound](numbers, limit)
            return np.asarray(met)
        held = [{part.strip().casefold() for part in (cell, *re.split("[;|]", cell))} if cell else () for cell in cells]
        met = np.zeros(len(cells), bool)
        for value in condition:
            if not (having := np.array([value.strip().casefold() in own for own in held])).any():
                advice = suggestion(value, sorted(set(filter(None, cells))))
                self._notes.append(f"No customer's {name} is {value!r}. {advice}")
            met |= having
        return np.asarray(met)


def _read(path: Path, users: Entities, notes: list[str]) -> dict[str, Cells]:
    table, finder = read_text_table(path), Finder(users)
    scores = {name: name_score("users", "user", name) for name in table.columns}
    named = sorted(filter(scores.__getitem__, scores), key=lambda name: -scores[name])
    for columns in (named, table.columns):
        found = [[finder.find(cell, title=cell) for cell in table[column]] for column in columns]
        places = max(found, key=lambda places: len(set(places) - {None}), default=[])
        if any(place is not None for place in places):
            break
    else:
        example = f", such as {users.ids[0]!r}," if len(users) else ""
        raise DataError(f"No column of {path.name} holds this model's customer ids. Add them{example} under 'user'.")
    filed: dict[str, Cells] = {name: [None] * (len(users) + 1) for name in table.columns}
    for column in table:
        cells = filed[column.name]
        for place, cell in zip(places, column, strict=True):
            if place is not None and cells[place] is None:
                cells[place] = cell
    rows = Counter(place for place in places if place is not None)
    if repeated := sum(count > 1 for count in rows.values()):
        notes.append(f"{repeated:,} customers have several rows in {path.name}. The first filled cell was taken.")
    return filed
