"""Attributes and histories as arrays of fixed width, which is how a network reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyrec.corpus.attributes import Attributes, as_number
from whyrec.corpus.histories import Histories
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, scramble

MOST_VALUES = 16  # of one list or text
_LEVELS = np.linspace(0, 1, 33)


class Profiles(NamedTuple):
    """Attributes, one user a row. Features are numbered as in `Attributes`; padding is feature 0 with a share of 0."""

    values: Ints  # rows × categorical fields × slots
    shares: Floats  # the same places: 1 over the number of values that the field has
    bins: Ints  # rows × number fields: the feature of the number's bin
    known: Floats  # the same places: 0 where the number is missing, else 1
    numbers: Floats  # the same places: the number's rank among all users, from -1 to 1; 0 if missing

    def take(self, rows: Ints | slice) -> "Profiles":
        return Profiles(*(part[rows] for part in self))


class Recent(NamedTuple):
    """The latest items of a history, one user a row. Padding is item 0 with a strength of 0."""

    items: Ints
    strengths: Floats  # negative for a dislike

    def take(self, rows: Ints | slice) -> "Recent":
        return Recent(self.items[rows], self.strengths[rows])


@dataclass(frozen=True)
class Encoder:
    """Makes `Profiles`. It follows from the users' attributes, so a model need not store it."""

    attributes: Attributes

    @cached_property
    def categorical(self) -> list[str]:
        return [field for field, kind in self.attributes.kinds.items() if kind != "number"]

    @cached_property
    def continuous(self) -> list[str]:
        return [field for field, kind in self.attributes.kinds.items() if kind == "number"]

    @property
    def feature_count(self) -> int:
        """The rows that a table by feature needs: padding takes one even if users have no attributes."""
        return max(len(self.attributes.values), 1)

    @cached_property
    def _slots(self) -> int:
        most = max((int(self.attributes.value_counts[field].max()) for field in self.categorical), default=1)
        return min(most, MOST_VALUES)

    @cached_property
    def _quantiles(self) -> dict[str, Floats]:
        return {field: np.nanquantile(self.attributes.numbers[field], _LEVELS) for field in self.continuous}

    def everyone(self) -> Profiles:
        """A row for each user."""
        return self.profiles(self.attributes.matrix, np.arange(self.attributes.matrix.shape[0]))

    def profiles(self, features: Sparse, users: Ints, stated: Mapping[str, Sequence[str]] | None = None) -> Profiles:
        """`features` says what each row has. A number is exact if the request states it or the user has it."""
        count, attributes = len(users), self.attributes
        present = features.data != 0
        rows, held = row_numbers(features.indptr)[present], features.indices[present]
        fields = attributes.field_numbers[held]

        values = np.zeros((count, len(self.categorical), self._slots), np.int32)
        shares = np.zeros(values.shape, np.float32)
        for at, field in enumerate(self.categorical):
            own = fields == attributes.fields.index(field)
            row, feature = rows[own], held[own]
            slot = np.arange(len(row)) - row.searchsorted(row)
            fits = slot < self._slots
            values[row[fits], at, slot[fits]], shares[row[fits], at, slot[fits]] = feature[fits], 1
        shares /= shares.sum(axis=2, keepdims=True).clip(1)

        bins = np.zeros((count, len(self.continuous)), np.int32)
        known, numbers = np.zeros(bins.shape, np.float32), np.zeros(bins.shape, np.float32)
        said = {attributes.find_field(name): texts for name, texts in (stated or {}).items()}
        for at, field in enumerate(self.continuous):
            own = fields == attributes.fields.index(field)
            row, feature = rows[own], held[own]
            exact = np.where(users[row] >= 0, attributes.numbers[field][users[row]], np.nan)
            if texts := said.get(field):
                exact[:] = as_number(field, texts[-1])
            bins[row, at], known[row, at] = feature, 1
            numbers[row, at] = self._ranks(field, exact, feature - attributes.span(field).start)
        return Profiles(values, shares, bins, known, numbers)

    def _ranks(self, field: str, exact: Floats, bins: Ints) -> Floats:
        """Ranks tame skewed amounts. Where only the bin is known, its middle stands in."""
        quantiles, edges = self._quantiles[field], self.attributes.edges[field]
        middles = (bins + 0.5) / (len(edges) + 1)
        agrees = ~np.isnan(exact) & (np.searchsorted(edges, exact, side="right") == bins)
        ranks = (np.interp(exact, quantiles, _LEVELS) + np.interp(-exact, -quantiles[::-1], _LEVELS[::-1])) / 2
        signed: Floats = 2 * np.where(agrees, ranks, middles) - 1
        return signed


def in_order(histories: Histories, when: Floats) -> Ints:
    """The entries by row, then by time. Ties are shuffled, or a cut would favour low ids."""
    return np.lexsort((scramble(histories.item), when, histories.row))


def window(items: Ints, strengths: Floats, starts: Ints, ends: Ints, width: int) -> Recent:
    """For each span of some entries in order of time, its last `width`."""
    places = ends[:, None] - 1 - np.arange(width)
    real = places >= starts[:, None]
    if not len(items):
        return Recent(np.zeros(places.shape, np.int32), np.zeros(places.shape, np.float32))
    places = places.clip(0)
    return Recent(items[places] * real, strengths[places] * real)


def recent(histories: Histories, most: int) -> Recent:
    """Each row's latest items, the latest first."""
    order = in_order(histories, histories.last)
    width = min(most, int(np.diff(histories.starts).max(initial=0)))
    return window(histories.item[order], histories.strength[order], histories.starts[:-1], histories.starts[1:], width)
