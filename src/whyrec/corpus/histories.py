"""What each user has done with each item, one entry a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, row_numbers

DAY = 86_400.0


@dataclass(frozen=True)
class Histories:
    """A ragged table: row r's entries lie from `starts[r]` to `starts[r + 1]`, in order of item."""

    starts: Ints
    item: Ints
    strength: Floats  # 1 for a purchase or top rating, less for a glance, negative for a dislike
    intensity: Floats  # how often or how much, against the user's own average of 1
    held: Mask  # had or refused, as opposed to glanced at
    first: Floats  # the first and the latest event, in seconds since 1970; 0 without times
    last: Floats
    later: Ints  # how many of the user's items have a later event
    times: Ints  # separate occasions
    rating: Floats  # NaN if not rated
    kind: Ints  # of the event that set the strength

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def row(self) -> Ints:
        return row_numbers(self.starts)

    @cached_property
    def taken(self) -> Mask:
        """Had, and not disliked."""
        return self.held & (self.strength >= 0)

    def find(self, rows: Ints, items: Ints) -> Ints:
        """The entry of each row and item; -1 if there is none. It reads those rows alone."""
        found = np.full(len(rows), -1)
        if len(rows) and rows[0] >= 0 and (rows == rows[0]).all():
            start, ends = self.starts[rows[0] : rows[0] + 2]
            places = start + self.item[start:ends].searchsorted(items)
        else:
            places, ends = self.starts[rows], self.starts[rows + 1] * (rows >= 0)
            high, unsettled = ends.copy(), np.flatnonzero(places < ends)
            while len(unsettled):  # a binary search in every row at once
                middle = (places[unsettled] + high[unsettled]) // 2
                beyond = self.item[middle] < items[unsettled]
                places[unsettled[beyond]], high[unsettled[~beyond]] = middle[beyond] + 1, middle[~beyond]
                unsettled = unsettled[places[unsettled] < high[unsettled]]
        (inside,) = (places < ends).nonzero()
        inside = inside[self.item[places[inside]] == items[inside]]
        found[inside] = places[inside]
        return found

    def has_rating(self, rating: float) -> bool:
        """Half a star lies under the usual scale of 1 to 5, and is in many data sets."""
        return abs(rating) <= float(np.finfo(np.float32).max) and rating in self.rating

    def _columns(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in _COLUMNS}

    def take(self, rows: Ints) -> "Histories":
        if len(rows) == 1 and rows[0] >= 0:
            span = slice(self.starts[rows[0]], self.starts[rows[0] + 1])
            own = {name: column[span].copy() for name, column in self._columns().items()}
            return Histories(np.array([0, span.stop - span.start]), **own)
        entries, starts = gather(self.starts, rows)
        return Histories(starts, **{name: column[entries] for name, column in self._columns().items()})

    def only(self, entries: Ints) -> "Histories":
        """The same rows, with these entries alone, which are in order."""
        columns = {name: column[entries] for name, column in self._columns().items()}
        return Histories(entries.searchsorted(self.starts), **columns)

    def matrix(self, values: Floats, item_count: int) -> Sparse:
        """Rows × items, with one value an entry."""
        starts = self.starts.astype(self.item.dtype)  # or SciPy would widen, and so copy, the items
        return csr_array((values.astype(np.float32), self.item, starts), shape=(len(self), item_count))

    @staticmethod
    def stated(items: Ints, strength: Floats, when: Floats, kinds: Ints | None = None) -> "Histories":
        """One row, for items that a request names. `edited` puts it in order."""
        count = len(items)
        return Histories(
            starts=np.array([0, count]),
            item=np.asarray(items, np.int32),
            strength=np.asarray(strength, np.float32),
            intensity=np.ones(count, np.float32),
            held=(strength >= 1) | (strength < 0),
            first=np.asarray(when, np.float64),
            last=np.asarray(when, np.float64),
            later=np.zeros(count, np.int32),
            times=np.ones(count, np.int32),
            rating=np.full(count, np.nan, np.float32),
            kind=np.zeros(count, np.int32) if kinds is None else kinds,
        )

    @staticmethod
    def blank(rows: int = 1) -> "Histories":
        none = np.zeros(0)
        return Histories(np.zeros(rows + 1, np.int64), **Histories.stated(none, none, none)._columns())

    @staticmethod
    def joined(rows: Sequence["Histories"]) -> "Histories":
        """Histories of one row each."""
        columns = {name: np.concatenate([getattr(row, name) for row in rows]) for name in _COLUMNS}
        return Histories(np.cumsum([0, *(len(row.item) for row in rows)]), **columns)

    def subsets(self, kept: Mask) -> "Histories":
        """This one row many times over: `kept` is rows × entries, and says which entries each row keeps."""
        rows, entries = np.nonzero(kept)
        columns = {name: column[entries] for name, column in self._columns().items()}
        order = np.argsort(self.last, kind="stable")
        up_to = kept[:, order].cumsum(axis=1)
        last_peer = self.last[order].searchsorted(self.last, side="right") - 1
        counts = kept.sum(axis=1)
        columns["later"] = counts[rows] - up_to[rows, last_peer[entries]]
        return Histories(np.concatenate(([0], counts.cumsum())), **columns)

    def edited(self, added: "Histories", removed: Ints) -> "Histories":
        """This one row, with entries added (a later one replaces an earlier) and then items removed."""
        joined = {
            name: np.concatenate((column, getattr(added, name)))[::-1] for name, column in self._columns().items()
        }
        standing = np.argsort(~joined["held"], kind="stable")  # a glance never replaces a purchase or dislike
        items, newest = np.unique(joined["item"][standing], return_index=True)
        kept = {name: column[standing[newest[~np.isin(items, removed)]]] for name, column in joined.items()}
        count = len(kept["item"])
        kept["later"] = count - np.sort(kept["last"]).searchsorted(kept["last"], side="right")
        return Histories(np.array([0, count]), **kept)


_COLUMNS = [field.name for field in fields(Histories)[1:]]
