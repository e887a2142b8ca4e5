"""Past deals in order of time, and partners' tallies as they stood at any moment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.conditions import meeting
from whyrec.corpus.histories import DAY
from whyrec.rules import Condition
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_of, sparse

CACHED_CELLS = 1_000_000  # bounds the tallies that one record keeps


@dataclass(frozen=True)
class Deals:
    """One row for each partner that pursued a deal."""

    partner: Ints
    won: Mask
    time: Floats  # seconds since 1970; 0 without times
    moment: Ints  # rising; rows with the same one cannot know of each other
    deal: Ints  # the rows of one deal share this
    user: Ints  # who asked; -1 if not known
    attributes: Attributes
    partner_count: int
    texts: list[str] = field(default_factory=list)  # by row, how its text fields begin; empty without any
    meanings: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # by row, with a text model

    def __len__(self) -> int:
        return len(self.partner)

    @property
    def span_days(self) -> float:
        return float(self.time[-1] - self.time[0]) / DAY if len(self) else 0.0

    @cached_property
    def win_rate(self) -> float:
        return float(np.count_nonzero(self.won) / max(len(self), 1))

    def first(self, count: int) -> "Deals":
        numbers = {name: values[:count] for name, values in self.attributes.numbers.items()}
        attributes = replace(self.attributes, matrix=self.attributes.matrix[:count], numbers=numbers)
        return self.only(slice(count), attributes)

    def only(self, rows: Mask | slice, attributes: Attributes) -> "Deals":
        """These rows, which have these attributes."""
        kept = {name: getattr(self, name)[rows] for name in ("partner", "won", "time", "moment", "deal", "user")}
        texts = np.array(self.texts, object)[rows].tolist() if self.texts else []
        meanings = self.meanings[rows] if len(self.meanings) else self.meanings
        return replace(self, **kept, attributes=attributes, texts=texts, meanings=meanings)

    def matching(self, by_field: list[Mask]) -> Mask:
        """The rows like a request, given those that have what it wants of each field."""
        return reduce(np.logical_and, by_field)

    def meeting(self, field: str, condition: Condition, notes: list[str]) -> Mask:
        return meeting(self.attributes, field, condition, notes)

    def before(self, row: int) -> int:
        """How many rows were settled before this one's moment."""
        return int(self.moment.searchsorted(self.moment[row]))

    @cached_property
    def _by_partner(self) -> Sparse:
        return sparse(np.ones(len(self)), self.partner, np.arange(len(self)), (self.partner_count, len(self)))

    def rows_of(self, partner: int, visible: int) -> Ints:
        rows = row_of(self._by_partner, partner)[0]
        return rows[: rows.searchsorted(np.int32(visible))]

    @cached_property
    def debuts(self) -> Floats:
        """By partner, the time of its first deal; infinite if it has none."""
        debuts = np.full(self.partner_count, np.inf)
        np.minimum.at(debuts, self.partner, self.time)
        return debuts

    @cached_property
    def outcome_slots(self) -> Ints:
        slots: Ints = self.partner.astype(np.intp) + self.partner_count * self.won
        return slots

    @cached_property
    def record(self) -> Callable[[int, float], "Record"]:
        """The tallies of the first so many rows, with a half-life in days (0 for plain counts)."""
        return lru_cache(8)(lambda visible, half_life_days: Record(self, visible, half_life_days))


@dataclass(frozen=True)
class Tally:
    """By partner."""

    pursued: Floats
    won: Floats

    @cached_property
    def sums(self) -> tuple[float, float]:
        """Pursued and won, over all partners."""
        return float(self.pursued.sum()), float(self.won.sum())


@dataclass(frozen=True)
class Record:
    deals: Deals
    visible: int
    half_life_days: float
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # what is worked out only once

    @cached_property
    def weights(self) -> Floats:
        time = self.deals.time[: self.visible]
        if not self.half_life_days or not self.visible:
            return np.ones(self.visible)
        fresh: Floats = np.exp2((time - time[-1]) / (self.half_life_days * DAY))
        return fresh

    def tally(self, rows: Ints | slice, weights: Floats | float = 1.0) -> Tally:
        size = self.deals.partner_count
        sums = np.bincount(self.deals.outcome_slots[rows], self.weights[rows] * weights, 2 * size)
        return Tally(sums[:size] + sums[size:], sums[size:])

    @cached_property
    def total(self) -> Tally:
        return self.tally(slice(self.visible))

    def rows_with(self, feature: int) -> Ints:
        rows = row_of(self.deals.attributes.holders, feature)[0]
        return rows if self.visible == len(self.deals) else rows[: rows.searchsorted(np.int32(self.visible))]

    @cached_property
    def of(self) -> Callable[[int], Tally]:
        """The tally of the deals that have a feature."""
        return lru_cache(CACHED_CELLS // self.deals.partner_count + 32)(lambda at: self.tally(self.rows_with(at)))

    def of_any(self, features: list[int]) -> Tally:
        return self.of(features[0]) if len(features) == 1 else self.tally(self.rows_with_any(features))

    def rows_with_any(self, features: list[int]) -> Ints:
        return np.flatnonzero(self.having_any(features))

    def having_any(self, features: list[int]) -> Mask:
        having = np.zeros(self.visible, bool)
        for feature in features:
            having[self.rows_with(feature)] = True
        return having

    @cached_property
    def commonest(self) -> Callable[[int, str], int | None]:
        """The feature of a field that most of a partner's deals have."""

        def find(partner: int, name: str) -> int | None:
            span = self.deals.attributes.span(name)
            features = self.deals.attributes.of_rows(self.deals.rows_of(partner, self.visible))[1]
            counts = np.bincount(features, minlength=span.stop)[span.start : span.stop]
            return span[counts.argmax()] if counts.any() else None

        return lru_cache(10_000)(find)

    @cached_property
    def field_totals(self) -> dict[str, Tally]:
        """By field, over all its values: a deal counts once for each value that it has."""
        attributes = self.deals.attributes
        return {
            name: self.tally(slice(self.visible), attributes.value_counts[name][: self.visible])
            for name in attributes.fields
        }
