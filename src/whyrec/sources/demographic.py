"""What people with the same attributes take more than others do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, row_of, sparse, with_values
from whyrec.runtime.linear import Mix, mixed, submatrix
from whyrec.sources.base import SMALLEST_CROWD, Choices, Said, Source, Terms, lacks_likes
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import CLEARLY, times_usual


class DemographicSettings(Options):
    prior: float = Field(20, ge=0, description="People added to each group, so that a small one says little.")


def _active(data: Training) -> Floats:
    return np.bincount(data.corpus.takers.indices, minlength=len(data.corpus.users))


def _members(data: Training) -> Sparse:
    """Groups × users. A group that may not be named has none."""
    known = data.corpus.users.attributes
    return with_values(known.holders, 1.0 - np.isin(row_numbers(known.holders.indptr), known.unspoken))


@dataclass(frozen=True)
class Demographic(Source[DemographicSettings]):
    """For each attribute of the asker: the share of that group who took the item, beyond what is expected.

    That is (takers in the group − expected) / (its size + prior), where positive. A group has 3 or more users, and
    numbers are cut into at most five bins.
    """

    excess: Sparse  # user features × items
    takers: Sparse  # the same places: how many of the group took the item
    group_sizes: Ints

    name = "demographic"
    topic = "profile"
    also = ("it also does better than usual among", "")
    anonymity = "always"
    axes: ClassVar = {"excess": [None, "item"], "takers": [None, "item"]}
    Settings = DemographicSettings
    heading = "A favourite of {users} with {your} profile"
    reads = "attributes"
    stock = scores_users = True

    @classmethod
    def missing(cls, data: Training) -> str | None:
        active = _active(data) > 0
        sizes = _members(data) @ active
        telling = (sizes >= SMALLEST_CROWD) & (sizes < active.sum())
        return lacks_likes(data) or (None if telling.any() else "attributes that several users share")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"prior": (20, [5, 20, 100])}

    @classmethod
    def learn(cls, data: Training, settings: DemographicSettings) -> Self:
        corpus, activity = data.corpus, _active(data)
        members = _members(data)
        sizes, active = members @ (activity > 0), np.count_nonzero(activity)
        counts = (members @ corpus.takers.T.tocsr()).tocoo()
        group, item = counts.coords
        # A group that takes more of everything has not thereby a taste for anything.
        share = np.maximum(sizes / active, (members @ activity) / activity.sum())
        beyond = counts.data - corpus.taker_counts[item] * share[group]
        kept = (counts.data >= SMALLEST_CROWD) & (beyond > 1e-3)
        excess = beyond / (sizes[group] + settings.prior)
        places = (group[kept], item[kept], (members.shape[0], len(corpus.items)))
        learned, takers = sparse(excess[kept], *places), corpus.quoted.takers
        crowds = (
            sparse(counts.data[kept], *places) if corpus.quoted is corpus else (members @ takers.T) * learned.sign()
        )
        sizes = members @ (np.bincount(takers.indices, minlength=len(corpus.users)) > 0)
        return cls(corpus, settings, learned, crowds.tocsr().sorted_indices(), sizes.astype(np.int32))

    def score(self, block: RequestBlock) -> Floats:
        return mixed(Mix.of(block.features.indptr, block.features.indices, block.features.data), self.excess)

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        return lambda item: everyone.features @ self.excess[:, [item]].toarray()[:, 0]

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        features, held = row_of(block.features, 0)
        values = held[:, None] * submatrix(self.excess, features, items)
        crowds = submatrix(self.takers, features, items).astype(int)
        return [
            Terms("feature", values[:, at], partial(self._say, item, features, crowds[:, at]), crowds[:, at])
            for at, item in enumerate(items)
        ]

    def _say(self, item: int, features: Ints, crowds: Ints, term: int) -> Said:
        words, attributes, feature = self.corpus.words, self.corpus.users.attributes, int(features[term])
        count, size = crowds.item(term), self.group_sizes.item(feature)
        ratio = count / size / (self.corpus.quoted.taker_counts.item(item) / self.corpus.quoted.active_users)
        rate = f", {times_usual(ratio)} the usual rate" * (ratio >= 1.05)
        opening, value = attributes.clause(feature)
        text = f"{count:,} of the {size:,} {words.users} {opening} {value} {words.took} {self.corpus.this}{rate}"
        facts = {"users": count, "of": size, "ratio": round(float(ratio), 2)}
        return Said(attributes.ref(feature), text, facts, int(ratio >= CLEARLY), value, opening=f"those {opening}")
