"""Learn chances of purchase from what customers took in a held-out period, those who took nothing included."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from whyrec.arrays import Floats, Ints, Mask, Sparse, scramble
from whyrec.data.corpus import Corpus
from whyrec.data.histories import DAY
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.model.logistic import logistic
from whyrec.model.quiz import FEWEST_QUESTIONS, LIKED
from whyrec.parallel import run_all, spans
from whyrec.ranking import chance_inputs
from whyrec.ranking.blend import Scale
from whyrec.ranking.chances import LEAST_SLOPE, Chances, Odds
from whyrec.ranking.columns import CELLS_AT_ONCE
from whyrec.ranking.resolve import known_askers
from whyrec.sources.base import AnySource
from whyrec.sources.reorder import Reorder

Entrants = Mapping[str, tuple[AnySource, Scale, float]]  # each source with its scale and weight
MOST_USERS = 4000
MOST_CELLS = 20_000_000
PAIRS = 60_000  # about how many pairs that were not taken stand for all of them
PULL = 5.0
KNOTS = (0, 0.25, 0.5, 0.75, 0.92, 1)  # shares of the expected purchases
TOO_FEW = "more events: too few customers came back in the held-out period. Add events, or set a longer `chance_days`"


@dataclass(frozen=True)
class Pairs:
    users: Ints
    items: Ints
    weights: Floats  # how many pairs each stands for
    own: Floats  # pairs × the inputs that belong to the pair


def calibrate(before: Corpus, events: pl.DataFrame, days: int, sources: Entrants, due: Reorder | None) -> Chances:
    """The sources learned from `before`, and the period follows it."""
    past = before.histories
    period = events.filter(pl.col("time") > before.now, pl.col("time") <= before.now + days * DAY)
    later = histories_of(net_of_returns(period), len(before.users))
    taken = later.matrix(later.held & (later.strength >= LIKED), len(before.items))
    users = np.unique(past.row[past.strength > 0])
    most = int(np.clip(MOST_CELLS // len(before.items), 300, MOST_USERS))
    users = np.sort(users[np.argsort(scramble(users))[:most]])
    if np.count_nonzero(taken[users].sum(axis=1)) < FEWEST_QUESTIONS:
        return Chances(lack=TOO_FEW)

    activity, sales = chance_inputs.activity(past, before.now, days), chance_inputs.sales(before, days)
    new = _odds(_new_pairs(before, users, taken, sources), taken, activity, sales, list(sources))
    again = _odds(_old_pairs(before, due, days), taken, activity, sales) if due else None
    return Chances(days, new, again, "") if new or again else Chances(lack=TOO_FEW)


def _old_pairs(corpus: Corpus, due: Reorder, days: int) -> Pairs:
    past = corpus.histories
    entries = np.flatnonzero(chance_inputs.purchases(past))
    entries = entries[scramble(entries)[: len(entries)] < 2 * PAIRS / max(len(entries), 1)]
    users = past.row[entries]
    habits = chance_inputs.habit(due, users, past, entries, corpus.now, days)
    return Pairs(users, past.item[entries], np.ones(len(entries)), habits)


def _new_pairs(corpus: Corpus, users: Ints, taken: Sparse, sources: Entrants) -> Pairs:
    """Every pair that was taken, and a sample of the rest that favours the heads of lists, where chances are read."""
    size = len(corpus.items)
    # An item with no events yet may be listed only because it has some later.
    pool = np.bincount(corpus.histories.item, minlength=size) > 0

    def work(span: tuple[int, int]) -> tuple[Ints, Ints, Floats, Floats]:
        askers = known_askers(corpus, users[span[0] : span[1]])
        shape, past = (len(askers), size), askers.histories
        scaled = [np.broadcast_to(scale(source.score(askers)), shape) for source, scale, _ in sources.values()]
        blend = np.zeros(shape, np.float32)
        for scores, (_, _, weight) in zip(scaled, sources.values(), strict=True):
            blend += np.float32(weight) * scores
        allowed = np.tile(pool, (len(askers), 1))
        allowed[past.row[past.held], past.item[past.held]] = False
        likely = np.exp(blend - blend.max(axis=1, keepdims=True)) * allowed
        likely = likely / likely.sum(axis=1, keepdims=True).clip(1e-30) + np.float32(0.5 / size)
        shares = likely * np.float32(PAIRS / len(users))
        shares[taken[askers.users].nonzero()] = 1
        draws = np.random.default_rng(span[0]).random(shape, np.float32)
        rows, items = np.nonzero(allowed & (draws < shares))
        own = np.array([scores[rows, items] for scores in scaled]).reshape(len(scaled), len(rows)).T
        return askers.users[rows], items, 1 / shares[rows, items].clip(max=1), own

    batches = run_all(work, spans(len(users), max(CELLS_AT_ONCE // size // 2, 8)))
    return Pairs(*(np.concatenate(side) for side in zip(*batches, strict=True)))


def _odds(pairs: Pairs, bought: Sparse, activity: Floats, sales: Floats, names: list[str] | None = None) -> Odds | None:
    """With `names`, the pairs' own inputs are those sources' scores; without, they are habits."""
    taken: Mask = bought[pairs.users, pairs.items] > 0 if len(pairs.users) else np.zeros(0, bool)
    if min(taken.sum(), (~taken).sum()) < FEWEST_QUESTIONS:
        return None
    groups, weights = [activity[pairs.users], sales[pairs.items], pairs.own], pairs.weights.astype(np.float64)
    means = [np.average(group, axis=0, weights=weights) for group in groups]
    if names is not None:  # a source's line stays 0 where it has no evidence
        means[2] = np.zeros(len(names))
    inputs = np.column_stack([group - mean for group, mean in zip(groups, means, strict=True)])
    least = np.full(inputs.shape[1], -np.inf)
    least[len(least) - len(names or ()) :] = 0  # or a reason for an item would count against it
    fitted = logistic(inputs, taken, weights, least, np.zeros(len(least)), PULL).round(4)
    slopes = np.split(fitted[:-1], np.cumsum([len(mean) for mean in means[:2]]))
    terms = [np.append(own, -own @ mean).round(4) for own, mean in zip(slopes, means, strict=True)]
    return Odds(
        float(fitted[-1]),
        {name: float(slope) for name, slope in zip(names or (), slopes[2], strict=False) if slope >= 0.005},
        terms[0],
        terms[1],
        terms[2] if names is None else np.zeros(0),
        *_curve(inputs @ fitted[:-1] + fitted[-1], taken, weights),
    )


def _curve(sums: Floats, taken: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """A rising broken line from sums to log-odds, since a straight one overstates the strongest evidence."""
    expected = weights / (1 + np.exp(-sums))
    knots = np.unique(np.quantile(sums, KNOTS, weights=expected, method="inverted_cdf").round(3))
    pieces = sums[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]
    count = len(knots) - 1
    fitted = logistic(pieces, taken, weights, np.full(count, LEAST_SLOPE), np.ones(count), PULL)
    return knots, (fitted[-1] + np.append(0, np.cumsum(fitted[:-1] * np.diff(knots)))).round(4)
