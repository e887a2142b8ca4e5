"""What is taken more often than usual in the situation that a request states."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.context import Takings, setting_of
from whyrec.corpus.corpus import Training
from whyrec.corpus.runs import opens_run
from whyrec.corpus.user_blocks import in_turns, user_spans
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_of, sparse, with_values
from whyrec.runtime.linear import submatrix
from whyrec.sources.base import SMALLEST_CROWD, Said, Source, Terms, lacks_likes
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import times_usual

PERIODS = 64
TAKINGS_AN_ITEM = 8  # at least, in one tally; or adding the tallies up would cost more than making them


class ContextSettings(Options):
    prior: float = Field(10, gt=0, description="Takings added to those seen and those expected, so few say little.")


@dataclass(frozen=True)
class Context(Source[ContextSettings]):
    """For each stated value, the log of how often the item was taken with it, over how often one would expect.

    What is expected comes from the time since the item was first taken: one launched in May has not failed in winter.

    Fields add up; several values of one field share a vote, as do `month` and `season`. Times count in UTC, and seasons
    are northern, unless the events have a column `weekday` or `season`. Views, free text and values that under 3 users
    have do not count. Its weight is learned after the others, so a request with no context is the same without it.

    A term is ln((seen + prior) / (expected + prior)).
    """

    counts: Sparse  # context features × items: times taken, where enough people did so
    totals: Floats  # fields × items: times taken with any value of the field; 0 if too few people ever did
    shares: Floats  # features × periods: its share of the takings that have its field, from that period on
    launch: Ints  # by item, the period in which it was first taken

    name = "context"
    topic = "context"
    also = ("it is also more usual", "it is also less usual")
    anonymity = "always"
    axes: ClassVar = {"counts": [None, "item"], "totals": [None, "item"], "launch": ["item"]}
    Settings = ContextSettings
    heading = "Suits the situation"
    heading_against = "Less usual in this situation"
    reads = "context"
    scaling = "own"
    default_weight = 0.5
    least_weight = 0.1
    query_settings = ("prior",)

    @classmethod
    def missing(cls, data: Training) -> str | None:
        varies = (np.diff(data.corpus.contexts.starts) > 1).any() and len(data.takings)
        return lacks_likes(data) or (None if varies else "events on different days, or a column such as channel")

    @classmethod
    def learn(cls, data: Training, settings: ContextSettings) -> Self:
        corpus, taken, size = data.corpus, data.takings, len(data.corpus.items)
        fields = corpus.contexts.field_numbers
        has_field = (taken.features @ np.eye(len(corpus.contexts.fields), dtype=np.float32)[fields]) > 0
        starts = np.unique(_quantiles(taken["time"]))
        parts = [taken.part(slice(*span)) for span in user_spans(taken["user"], TAKINGS_AN_ITEM * size)]
        tallies = in_turns(lambda part: _tally(part, has_field, starts, size), parts)
        counts, crowds, totals, takers, by_period, launch = reduce(_added, tallies)

        with_value, with_field = (
            sums[::-1].cumsum(axis=0, dtype=np.float64)[::-1].T
            for sums in ((by_period @ taken.features).toarray(), by_period @ has_field.astype(np.float32))
        )
        shares = np.ascontiguousarray(with_value / with_field.clip(1)[fields], np.float32)

        described = counts.multiply(crowds >= SMALLEST_CROWD).T.tocsr()
        described.eliminate_zeros()
        described.sort_indices()
        totals = np.ascontiguousarray(totals.T * (takers >= SMALLEST_CROWD))
        return cls(corpus, settings, described, totals, shares, launch)

    def _lifts(self, features: Ints) -> Floats:
        """Features × items."""
        expected = self.totals[self.corpus.contexts.field_numbers[features]] * self.shares[features][:, self.launch]
        counts = self.counts[features].toarray()
        # Where too few people did so to say how often, the item gets the benefit of the doubt.
        seen = np.where(counts > 0, counts, expected.clip(max=SMALLEST_CROWD - 1))
        lifts: Floats = np.log((seen + self.settings.prior) / (expected + self.settings.prior))
        return lifts

    def score(self, block: RequestBlock) -> Floats:
        if block.context is None:
            return np.zeros((len(block), len(self.corpus.items)), np.float32)
        features = np.unique(block.context.indices)
        scores: Floats = block.context[:, features] @ self._lifts(features)
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        features, shares = (np.zeros(0, int), np.zeros(0)) if block.context is None else row_of(block.context, 0)
        values, counts = shares[:, None] * self._lifts(features)[:, items], submatrix(self.counts, features, items)
        return [
            Terms("feature", values[:, at], partial(self._say, item, features, counts[:, at]))
            for at, item in enumerate(items.tolist())
        ]

    def _say(self, item: int, features: Ints, counts: Floats, term: int) -> Said:
        contexts, feature = self.corpus.contexts, int(features[term])
        ref, when = contexts.ref(feature), setting_of(contexts, feature)
        count, total = int(counts[term]), int(self.totals[contexts.field_numbers[feature], item])
        if not count:
            return Said(ref, f"Taken {total:,} times, but by hardly anyone {when}", {"of": total}, -1, when)
        ratio = count / total / float(self.shares[feature, self.launch[item]])
        if ratio >= 1.05 or 0.1 <= ratio < 0.95:
            often = f"{times_usual(ratio)} as often {when} as"
        else:
            often = f"{'far less' if ratio < 0.1 else 'about as'} often {when} {'than' if ratio < 0.1 else 'as'}"
        text = f"Taken {often} the usual {self.corpus.words.item}: {count:,} of its {total:,} times"
        return Said(
            ref, text, {"times": count, "of": total, "ratio": round(ratio, 2)}, (ratio >= 1.05) - (ratio < 0.95), when
        )


class _Tally(NamedTuple):
    """Of some users' takings."""

    counts: Sparse  # items × features
    crowds: Sparse  # the same, counting each user once
    totals: Floats  # items × fields
    takers: Ints  # by item
    by_period: Sparse  # periods × contexts
    launch: Ints


def _quantiles(times: Floats) -> Floats:
    times.sort()  # quicker than selecting so many
    return times.take([(len(times) - 1) * period // PERIODS for period in range(PERIODS)])


def _tally(taken: Takings, has_field: Mask, period_starts: Floats, size: int) -> _Tally:
    item, context, contexts = taken["item"], taken["context"], taken.features.shape[0]
    opens, ones = opens_run(taken["user"], item), np.ones(len(taken), np.float32)
    pairs = int(np.count_nonzero(opens))
    by_pair = sparse(ones, opens.cumsum() - 1, context, (pairs, contexts))
    of_item = sparse(ones[:pairs], item[opens], np.arange(pairs), (size, pairs))
    times = by_pair @ taken.features
    period = (period_starts.searchsorted(taken["time"], side="right") - 1).astype(np.int32)
    launch = np.full(size, len(period_starts) - 1, np.int32)
    np.minimum.at(launch, item, period)
    return _Tally(
        of_item @ times,
        of_item @ with_values(times, np.ones(times.nnz, np.float32)),
        of_item @ (by_pair @ has_field.astype(np.float32)),
        np.diff(of_item.indptr),
        sparse(ones, period, context, (len(period_starts), contexts)),
        launch,
    )


def _added(one: _Tally, other: _Tally) -> _Tally:
    sums = map(add, one[:-1], other[:-1])
    return _Tally._make((*sums, np.minimum(one.launch, other.launch)))
