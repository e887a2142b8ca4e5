"""Users leave a fitted model and items join it, so the places of the others move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Literal, TypeVar

import numpy as np
from scipy.sparse import csr_array

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import Lines
from whyrec.corpus.orders import OrderLines
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_numbers

Axis = Literal["user", "item", "entry"]  # an entry is one of the corpus's histories
Axes = Sequence[Axis | None]
A = TypeVar("A", Floats, Sparse)
L = TypeVar("L", Lines, OrderLines)


@dataclass(frozen=True)
class Moved:
    to: Ints  # by old place, the new one, or -1; those that stay keep their order
    size: int

    @staticmethod
    def keeping(kept: Mask) -> "Moved":
        return Moved(np.where(kept, kept.cumsum() - 1, -1), int(kept.sum()))


@dataclass(frozen=True)
class Reindex:
    moved: Mapping[Axis, Moved]  # only the axes that change
    texts: Mapping[int, str] = field(default_factory=dict)  # by new place, of the items whose text is stated anew

    def places(self, axis: Axis | None, old: Ints) -> Ints:
        """-1 stands for nobody, before and after."""
        if axis is None or axis not in self.moved:
            return old
        return np.append(self.moved[axis].to, -1)[old].astype(old.dtype)

    def table(self, values: A, axes: Axes, fill: float = 0) -> A:
        """An array or a matrix, with its rows and columns in their new places. An empty array stays empty."""
        moves = {at: self.moved[axis] for at, axis in enumerate(axes) if axis is not None and axis in self.moved}
        if not moves:
            return values
        shape = [moves[at].size if at in moves else size for at, size in enumerate(values.shape)]
        if isinstance(values, csr_array):
            entries = values.tocoo()
            rows, columns = map(self.places, axes, entries.coords)
            kept = (rows >= 0) & (columns >= 0)
            return csr_array((entries.data[kept], (rows[kept], columns[kept])), shape=(shape[0], shape[1]))
        for at, moved in moves.items() if values.size else ():
            old: Floats = np.moveaxis(values, at, 0)
            new = np.full((moved.size, *old.shape[1:]), fill, values.dtype)
            new[moved.to[moved.to >= 0]] = old[moved.to >= 0]
            values = np.ascontiguousarray(np.moveaxis(new, 0, at))
        return values

    def attributes(self, known: Attributes, axis: Axis) -> Attributes:
        """A new row has no values."""
        numbers = {name: self.table(column, [axis], np.nan) for name, column in known.numbers.items()}
        return replace(known, matrix=self.table(known.matrix, [axis, None]), numbers=numbers)

    def corpus(self, corpus: Corpus, users: Entities, items: Entities) -> Corpus:
        """The sides are in their new order already."""
        if not self.moved:
            return replace(corpus, users=users, items=items)
        past, deals = corpus.histories, corpus.deals
        columns = {own.name: self.table(getattr(past, own.name), ["entry"]) for own in fields(past)[1:]}
        columns["item"] = self.places("item", columns["item"])
        starts = np.append(0, self.table(np.diff(past.starts), ["user"]).cumsum())
        entries = self.places("entry", corpus.taker_entries)
        partners = self.moved["item"].size if "item" in self.moved else deals.partner_count
        partner, user = self.places("item", deals.partner), self.places("user", deals.user)
        return replace(
            corpus,
            users=users,
            items=items,
            histories=Histories(starts, **columns),
            taker_entries=entries[entries >= 0],
            deals=replace(deals, partner=partner, user=user, partner_count=partners),
            as_item=self.places("item", self.table(corpus.as_item, ["user"])),
            lines=corpus.lines and self._lines(corpus.lines),
            orders=corpus.orders and self._lines(corpus.orders),
            **{name: self.table(getattr(corpus, name), axes) for name, axes in _CORPUS_AXES.items()},
        )

    def _lines(self, lines: L) -> L:
        kept = self.places("user", row_numbers(lines.starts)) >= 0
        columns = {name: column[kept] if len(column) else column for name, column in lines.columns().items()}
        columns["item"] = self.places("item", columns["item"])
        return type(lines)(np.append(0, self.table(np.diff(lines.starts), ["user"]).cumsum()), **columns)


_CORPUS_AXES: dict[str, Axes] = {
    "takers": ["item", "user"],
    "links": ["user", "user"],
    "withheld": ["user", "item"],
    "lapsed": ["user", "item"],
    "private": ["user"],
    "on_record": ["user"],
    "unquoted": ["item"],
    "sensitive": ["item"],
}
