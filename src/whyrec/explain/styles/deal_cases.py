"""A partner's past deals as cases, in the fields that a request states."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.deals import Deals
from whyrec.corpus.needs import Need
from whyrec.explain.styles.cases import Cases, Number, Symbols
from whyrec.runtime.arrays import Floats, Ints, Mask, row_numbers, sparse
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import RequestBlock

FAMILIARITY = 0.5  # its weight, where a stated field has 1
CLEAR = 2  # standard errors


@dataclass(frozen=True)
class Archive:
    """The deals and the values that one request may be told of."""

    deals: Deals
    asker: RequestBlock

    @property
    def need(self) -> Need:
        return self.asker.needs[0]

    @cached_property
    def usable(self) -> Mask:
        """By row."""
        usable: Mask = (np.arange(len(self.deals)) < self.need.visible) & ~np.isin(self.deals.user, self.asker.erased)
        return usable

    @cached_property
    def own(self) -> Mask:
        """By row."""
        own: Mask = (self.deals.user >= 0) & (self.deals.user == self.asker.users[0])
        return own

    @cached_property
    def nameable(self) -> Mask:
        """By feature. A value that one or two other companies have, such as a name, would point to them."""
        deals, holders = self.deals, self.deals.attributes.holders
        strangers = (self.usable & ~self.own)[holders.indices]
        rows, features = holders.indices[strangers], row_numbers(holders.indptr)[strangers]
        companies = np.where(deals.user >= 0, deals.user, -1 - deals.deal)[rows].astype(np.int64)
        counts = np.zeros(holders.shape[0], int)
        for _ in range(SMALLEST_CROWD):  # count one company for each feature, and strike it out
            struck = np.zeros(len(counts), np.int64)
            struck[features] = companies
            counts[features] += 1
            left = companies != struck[features]
            features, companies = features[left], companies[left]
        safe: Mask = (counts == 0) | (counts == SMALLEST_CROWD)
        return safe

    @cached_property
    def wanted(self) -> dict[str, list[int]]:
        """By field that is not a number, the features to compare deals with."""
        stated = {name: features for name, features in self.need.deal.items() if name not in self.need.numbers}
        safe = {name: [at for at in features if self.nameable[at]] for name, features in stated.items()}
        return {name: features for name, features in safe.items() if features}

    def rows_of(self, partner: int) -> Ints:
        """Latest first, so that a tie goes to the fresher deal."""
        rows = self.deals.rows_of(partner, self.need.visible)[::-1]
        usable: Ints = rows[self.usable[rows]]
        return usable

    def values(self, rows: Ints, name: str) -> tuple[Ints, Ints]:
        """For each nameable value of a field in these rows: the row's place among them, and the feature."""
        at, features = self.deals.attributes.of_rows(rows)
        span = self.deals.attributes.span(name)
        kept = (features >= span.start) & (features < span.stop) & self.nameable[features]
        return at[kept], features[kept]

    def familiarity(self, rows: Ints, name: str) -> Floats:
        """For each deal and then for the request: how many of these deals had its category before it."""
        at, features = self.values(rows, name)
        moments = self.deals.moment[rows[at]] if self.deals.span_days else np.zeros(len(at), int)
        starts = features.astype(np.int64) << 32
        keys = np.sort(starts + moments)
        # Without times there is no before, so all the other deals count.
        ends = keys.searchsorted(starts + moments) if self.deals.span_days else keys.searchsorted(starts, "right") - 1
        counts = np.full(len(rows) + 1, np.nan)
        counts[at] = ends - keys.searchsorted(starts)
        counts[-1] = np.isin(features, self.wanted[name]).sum()
        return counts

    def number(self, rows: Ints, name: str) -> Number:
        """On a log scale. Higher is taken to be harder, unless the partner clearly loses more of the lower."""
        values = np.arcsinh(np.append(self.deals.attributes.numbers[name][rows], self.need.numbers[name]))
        known = ~np.isnan(values[:-1])
        won, lost = (values[:-1][known & (self.deals.won[rows] == outcome)] for outcome in (True, False))
        if min(len(won), len(lost)) < SMALLEST_CROWD:
            return Number(values, 1)
        error = np.sqrt(won.var(ddof=1) / len(won) + lost.var(ddof=1) / len(lost))
        return Number(values, -1 if won.mean() - lost.mean() > CLEAR * error else 1)

    def cases(self, rows: Ints) -> Cases:
        attributes: list[Number | Symbols] = [self.number(rows, name) for name in self.need.numbers]
        shape = (len(rows) + 1, len(self.nameable))
        for name, wanted in self.wanted.items():
            at, features = self.values(rows, name)
            at, features = np.append(at, [len(rows)] * len(wanted)), np.append(features, wanted)
            attributes.append(Symbols(sparse(np.ones(len(at)), at, features, shape)))
            if self.deals.attributes.kinds[name] == "category":
                attributes.append(Number(np.log1p(self.familiarity(rows, name)), -1, FAMILIARITY))
        return Cases(attributes, self.deals.won[rows])
