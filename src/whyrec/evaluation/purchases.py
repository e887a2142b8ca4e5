"""Test chances of purchase on every pair of a sampled customer and an item, whether or not they bought anything."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from whyrec.batch.workers import Runner
from whyrec.corpus.histories import DAY
from whyrec.data.pairs import net_of_returns
from whyrec.evaluation.results import Purchases, Tally
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.forecast import entries_of
from whyrec.ranking.resolve import resolve
from whyrec.runtime.arrays import Floats, Mask, scramble
from whyrec.runtime.progress import Progress
from whyrec.training.validation_sets import LIKED
from whyrec.validation.forecasts import CalibrationBin

MOST_CELLS = 5_000_000
BINS = 10


def score_purchases(
    engine: Engine, later: pl.DataFrame | None, most: int, seed: int, progress: Progress
) -> Purchases | None:
    """`later` holds the weighed events after the cutoff. They must cover the period of a chance."""
    corpus, days = engine.corpus, engine.chances.days
    end = corpus.now + days * DAY
    if later is None or not days or later.filter(pl.col("time") >= end).is_empty():
        return None
    taken = net_of_returns(later.filter(pl.col("time") <= end)).filter(pl.col("strength") >= LIKED)
    bought = dict(taken.group_by("user").agg("item").iter_rows())
    users = np.unique(corpus.histories.row[corpus.histories.strength > 0])
    users = users[np.argsort(scramble(seed, 2, users))[: min(most, max(MOST_CELLS // len(corpus.items), 100))]]
    buyers = [(user, bought.get(user, ())) for user in (corpus.users.ids[at] for at in users)]
    columns = Runner(engine, progress=progress).map(_forecasts, buyers, "Predicting purchases")
    chances, outcomes, again = (np.concatenate(column) for column in zip(*columns, strict=True))
    kinds = {"new items": ~again, "reorders": again}
    return Purchases(
        days, len(users), {name: _tally(chances[own], outcomes[own]) for name, own in kinds.items() if own.any()}
    )


def _forecasts(engine: Engine, buyers: Sequence[tuple[str, Sequence[str]]]) -> Iterator[list[Floats | Mask]]:
    """By item: the chance, whether they bought it, and whether they had it before."""
    corpus, items = engine.corpus, np.flatnonzero(engine.corpus.taker_counts)
    for user, bought in buyers:
        request = resolve(corpus, Query(user=user), engine.overlay)
        forecast = engine.chances_for(request).forecast((), items)
        own = [at for item in bought if (at := corpus.items.find(item)) is not None]
        again = entries_of(request.block.histories, items) >= 0
        yield [one[forecast.known] for one in (np.exp(forecast.log_chance), np.isin(items, own), again)]


def _tally(chances: Floats, bought: Mask) -> Tally:
    order = np.argsort(-chances, kind="stable")
    chances, bought, tenth = chances[order], bought[order], -(-len(order) // 10)
    # Most chances are near 0, so bins of equal count would all lie in one corner of the chart.
    edges = np.cumsum(chances).searchsorted(chances.sum() * np.arange(1, BINS) / BINS)
    bins = [
        CalibrationBin(float(stated.mean()), float(came.mean()), len(stated))
        for stated, came in zip(np.split(chances, edges), np.split(bought, edges), strict=True)
        if len(stated)
    ]
    return Tally(
        float(chances.sum()), int(bought.sum()), float(chances[:tenth].sum()), int(bought[:tenth].sum()), bins[::-1]
    )
