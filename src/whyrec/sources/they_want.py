"""The partner's side of a pair: how many of the companies and deals that it chose are like this one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.deals import Deals
from whyrec.corpus.needs import Need
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of, with_values
from whyrec.sources.you_want import described_fields


@dataclass(frozen=True)
class Likeness:
    """Of the companies or the deals that each partner chose, how many have each of the asker's values."""

    attributes: Attributes
    features: list[int]
    counts: Floats  # features × partners
    totals: Floats  # by partner

    @cached_property
    def usual(self) -> Floats:
        """By feature, its share of all partners' choices."""
        usual: Floats = self.counts.sum(axis=1) / max(self.totals.sum(), 1)
        return usual

    def terms(self, prior: float) -> Floats:
        """Fields × partners: the share of choices with the value. A field's values share one vote."""
        fields = self.attributes.field_numbers[self.features].tolist()
        votes = np.array([[(own == field) / fields.count(field) for own in fields] for field in set(fields)])
        counts = np.einsum("fv,vp->fp", votes.astype(np.float32), self.counts)
        expected = (prior * votes @ self.usual).astype(np.float32)
        shares: Floats = (counts + expected[:, None]) / np.maximum(self.totals + np.float32(prior), 1e-30)
        return shares


def like_the_deal(deals: Deals, need: Need) -> Likeness | None:
    if not (features := need.features):
        return None
    record = deals.record(need.visible, 0)
    counts = np.array([record.of(feature).pursued for feature in features], np.float32)
    return Likeness(deals.attributes, features, counts, record.total.pursued.astype(np.float32))


@dataclass(frozen=True)
class ChosenCompanies:
    attributes: Attributes
    counts: Sparse  # the users' features × partners
    totals: Floats

    @staticmethod
    def tally(attributes: Attributes, chosen: Sparse, erased: Ints) -> "ChosenCompanies":
        """`chosen` is users × partners. A company of which nothing is known says nothing of their taste."""
        counted = np.diff(attributes.matrix.indptr) > 0
        counted[erased] = False
        holders = with_values(attributes.holders, counted[attributes.holders.indices])
        return ChosenCompanies(attributes, (holders @ chosen).tocsr(), chosen.T @ counted.astype(np.float32))

    def like(self, asker_features: Ints) -> Likeness | None:
        fields = described_fields(self.attributes)
        features = [at for at in sorted(asker_features.tolist()) if self.attributes.field_of(at) in fields]
        if not features or not self.totals.any():
            return None
        counts = np.zeros((len(features), len(self.totals)), np.float32)
        for row, feature in zip(counts, features, strict=True):
            partners, values = row_of(self.counts, feature)
            row[partners] = values
        return Likeness(self.attributes, features, counts, self.totals)


def appetite(evidence: list[Likeness], prior: float) -> Floats:
    """By partner, from 0 to 1; exactly 0 if it never chose anything like this."""
    terms = [likeness.terms(prior) for likeness in evidence]
    alike = np.any([likeness.counts.any(axis=0) for likeness in evidence], axis=0)
    sums = sum(own.sum(axis=0) for own in terms)
    if prior:
        return np.asarray(sums * alike / np.float32(sum(map(len, terms))))
    # Unsmoothed, a partner that made no choices of one kind has no such shares, rather than shares of 0.
    known = sum(len(own) * (likeness.totals > 0) for own, likeness in zip(terms, evidence, strict=True))
    unbroken = sum(np.count_nonzero(own, axis=0) for own in terms) == known
    return np.asarray(sums * unbroken / np.maximum(known, 1), np.float32)
