"""Learn chances of purchase from what customers took in a held-out period, those who took nothing included."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.optimize import brentq

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.corpus.user_blocks import BLOCK, row_spans
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.ranking import chance_inputs
from whyrec.ranking.chances import LEAST_SLOPE, Chances, LogisticModel
from whyrec.ranking.combine import Scale, Weighted, combine, upper_bounds
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, scramble
from whyrec.runtime.logistic import expit, logistic
from whyrec.runtime.parallel import run_all, spans
from whyrec.sources.base import AnySource
from whyrec.sources.evidence import Pairs, Table
from whyrec.sources.reorder import Reorder
from whyrec.training.candidates import CELLS_AT_ONCE
from whyrec.training.validation_sets import FEWEST_QUESTIONS, LIKED, drawn, with_events

Blended = Mapping[str, tuple[AnySource, Scale, float]]  # each source with its scale and weight
MOST_USERS = 4000
MOST_CELLS = 20_000_000
PAIRS = 60_000  # about how many pairs that were not taken stand for all of them
PULL = 5.0
PULL_EACH = 0.1  # more for each purchase: they come in large orders, and so prove less than their number suggests
KNOTS = (0, 0.25, 0.5, 0.75, 0.92, 1)  # shares of the expected purchases
TOO_FEW = "more events: too few customers came back in the held-out period. Add events, or set a longer `chance_days`"


@dataclass(frozen=True)
class Sample:
    users: Ints
    items: Ints
    weights: Floats  # how many pairs each stands for
    activity: Floats
    sales: Floats
    own: Floats  # the inputs that belong to the pair
    rarity: Floats

    def inputs(self, usual_activity: Floats, usual_sales: Floats, usual_own: Floats) -> Floats:
        activity = self.activity - usual_activity
        return np.hstack((activity, activity * self.rarity[:, None], self.sales - usual_sales, self.own - usual_own))


@dataclass(frozen=True)
class Snapshot:
    """What is known at one moment: a corpus, and the sources that learned from it."""

    corpus: Corpus
    sources: Blended
    due: Reorder | None
    days: int  # how far it looks ahead


@dataclass(frozen=True)
class CalibrationData:
    """Samples of pairs as they looked before the held-out period, and what was taken in it."""

    new: Sample
    old: Sample | None
    taken: Sparse
    sources: list[str]
    days: int


def look_back(before: Snapshot, events: pl.DataFrame) -> CalibrationData | None:
    """The held-out period follows `before`. None if too few customers came back in it."""
    corpus, days = before.corpus, before.days
    period = events.filter(pl.col("time") > corpus.now, pl.col("time") <= corpus.now + days * DAY)
    later = histories_of(net_of_returns(period), len(corpus.users))
    taken = later.matrix(later.held & (later.strength >= LIKED), len(corpus.items))
    if np.count_nonzero(taken[_users(corpus)].sum(axis=1)) < FEWEST_QUESTIONS:
        return None
    old = _old_pairs(before, before.due) if before.due else None
    return CalibrationData(_new_pairs(before, taken), old, taken, list(before.sources), days)


def calibrate(past: CalibrationData, present: Snapshot) -> Chances:
    """The two have the same sources."""
    new = _odds(past.new, _new_pairs(present, None), past.taken, past.sources)
    again = None
    if past.old and present.due:
        again = _odds(past.old, _old_pairs(present, present.due), past.taken, None)
    return Chances(past.days, new, again, "") if new or again else Chances(lack=TOO_FEW)


def _users(corpus: Corpus) -> Ints:
    """A sample of those with a history."""
    liking = np.flatnonzero(np.bincount(corpus.histories.row[corpus.histories.strength > 0]))
    return np.sort(drawn(liking, int(np.clip(MOST_CELLS // len(corpus.items), 300, MOST_USERS))))


def _pairs(snapshot: Snapshot, users: Ints, items: Ints, weights: Floats, own: Floats) -> Sample:
    corpus, rarities = snapshot.corpus, chance_inputs.rarity(snapshot.corpus.taker_counts)
    distinct, places = np.unique(users, return_inverse=True)

    def activity(span: tuple[int, int]) -> Floats:
        past = corpus.histories.take(distinct[span[0] : span[1]])
        return chance_inputs.activity(past, rarities, corpus.now, snapshot.days)

    blocks = row_spans(np.append(0, np.diff(corpus.histories.starts)[distinct].cumsum()))
    by_pair = np.concatenate(run_all(activity, blocks))[places]
    sales = chance_inputs.sales(corpus, snapshot.days)[items]
    return Sample(users, items, weights.astype(np.float64), by_pair, sales, own, rarities[items])


def _old_pairs(snapshot: Snapshot, due: Reorder) -> Sample:
    corpus, past = snapshot.corpus, snapshot.corpus.histories
    bought = np.flatnonzero(chance_inputs.purchases(past))
    parts = np.array_split(bought, len(bought) // BLOCK + 1)
    entries = np.concatenate([part[scramble(part)[: len(part)] < 2 * PAIRS / max(len(bought), 1)] for part in parts])
    users = past.row[entries]
    habits = chance_inputs.habit(due, users, past, entries, corpus.now, snapshot.days)
    return _pairs(snapshot, users, past.item[entries], np.ones(len(entries)), habits)


def _new_pairs(snapshot: Snapshot, taken: "Sparse | None") -> Sample:
    """Every pair that was taken, and a sample of the rest that favours the heads of lists, where chances are read."""
    corpus, sources = snapshot.corpus, snapshot.sources
    size, users = len(corpus.items), _users(corpus)
    pool = with_events(corpus)

    def work(span: tuple[int, int]) -> tuple[Ints, Ints, Floats, Floats]:
        block = known_users(corpus, users[span[0] : span[1]])
        shape, past = (len(block), size), block.histories
        scaled, weighted = [], []
        for source, scale, weight in sources.values():
            table = Table(np.ascontiguousarray(source.score(block), np.float32))
            scaled.append(Weighted.of(source, table, scale, [1.0] * len(block)))
            weighted.append(Weighted.of(source, table, scale, [weight] * len(block)))
        blend = upper_bounds(weighted, *shape)  # near enough to sample by
        allowed = np.tile(pool, (len(block), 1))
        allowed[past.row[past.held], past.item[past.held]] = False
        likely = np.exp(blend - blend.max(axis=1, keepdims=True)) * allowed
        likely = likely / likely.sum(axis=1, keepdims=True).clip(1e-30) + np.float32(0.5 / size)
        shares = likely * np.float32(PAIRS / len(users))
        if taken is not None:
            shares[taken[block.users].nonzero()] = 1
        draws = np.random.default_rng(span[0]).random(shape, np.float32)
        rows, items = np.nonzero(allowed & (draws < shares))
        own = combine(scaled, Pairs(rows.searchsorted(np.arange(len(block) + 1)), items, rows * size + items)).T
        return block.users[rows], items, 1 / shares[rows, items].clip(max=1), own

    batches = run_all(work, spans(len(users), max(CELLS_AT_ONCE // size // 4, 8)))
    return _pairs(snapshot, *(np.concatenate(side) for side in zip(*batches, strict=True)))


def _odds(pairs: Sample, present: Sample, bought: Sparse, names: list[str] | None) -> LogisticModel | None:
    """With `names`, the pairs' own inputs are those sources' scores; without, they are habits."""
    taken: Mask = bought[pairs.users, pairs.items] > 0 if len(pairs.users) else np.zeros(0, bool)
    if min(taken.sum(), (~taken).sum(), len(present.users)) < FEWEST_QUESTIONS:
        return None
    weights = pairs.weights
    means = [np.average(group, axis=0, weights=weights) for group in (pairs.activity, pairs.sales, pairs.own)]
    if names is not None:  # a source's line stays 0 where it has no evidence
        means[2] = np.zeros(len(names))
    inputs = pairs.inputs(*means)
    least = np.full(inputs.shape[1], -np.inf)
    least[len(least) - len(names or ()) :] = 0  # or a reason for an item would count against it
    fitted = logistic(inputs, taken, weights, least, np.zeros(len(least)), PULL + PULL_EACH * taken.sum()).round(4)
    means = [means[0], *means]
    slopes = np.split(fitted[:-1], np.cumsum([len(mean) for mean in means[:3]]))
    activity, niche, sales, habit = (np.append(own, -own @ mean) for own, mean in zip(slopes, means, strict=True))
    sources = {name: float(slope) for name, slope in zip(names or (), slopes[3], strict=False) if slope >= 0.005}
    curve = _curve(inputs @ fitted[:-1] + fitted[-1], taken, weights)
    odds = LogisticModel(0.0, sources, activity, niche, sales, habit if names is None else np.zeros(0), *curve)
    share = float(np.average(taken, weights=weights))
    return replace(odds, base=_base(odds, present.inputs(*means[1:]) @ fitted[:-1], present.weights, share))


def _base(odds: LogisticModel, sums: Floats, weights: Floats, share: float) -> float:
    """The base at which today's pairs have, on average, the held-out period's chance.

    The regression's own would count a surge in trade twice: as what followed then, and as today's greater activity.
    """

    def excess(base: float) -> float:
        return float(np.average(np.exp(odds.log_chance(sums + base)), weights=weights)) - share

    return round(float(brentq(excess, -200, 200, xtol=1e-5)), 4)


def _curve(sums: Floats, taken: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """A rising broken line from sums to log-odds, since a straight one overstates the strongest evidence."""
    expected = weights * expit(sums)
    knots = np.unique(np.quantile(sums, KNOTS, weights=expected, method="inverted_cdf").round(3))
    pieces = sums[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]
    count = len(knots) - 1
    fitted = logistic(pieces, taken, weights, np.full(count, LEAST_SLOPE), np.ones(count), PULL)
    return knots, (fitted[-1] + np.append(0, np.cumsum(fitted[:-1] * np.diff(knots)))).round(4)
