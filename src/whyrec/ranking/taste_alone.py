"""A shortcut for a model whose one source is `taste`: many users' plain lists at once, from a part of the catalogue.

It gives exactly what `Engine.recommend` would, and nothing for a request where it cannot be sure of that.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, cycle, repeat

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.query import Query
from whyrec.ranking.chance_inputs import purchases
from whyrec.ranking.engine import DECIMALS, Engine
from whyrec.ranking.ledger import Line, write_ledgers
from whyrec.ranking.policy import DISLIKED, SEEN
from whyrec.ranking.resolve import known_users
from whyrec.reason import Reason
from whyrec.result import Action, Pick, Result
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.parallel import one_blas_thread
from whyrec.sources.base import Facts, RequestBlock
from whyrec.sources.taste import Taste

LONGEST = 200  # beyond this, few lists could be settled early
SPARE = 3  # items found beyond a list's end, to see that no tie runs past them
_PLAIN = {name: value for name, value in Query() if name not in ("user", "k", "explain")}


def suits(engine: Engine, query: Query) -> bool:
    """Whether nothing but the source and the asker's own items decides a list."""
    return (
        len(engine.sources) == 1
        and isinstance(engine.sources.get(Taste.name), Taste)
        and engine.blend.scales[Taste.name].method == "spread"
        and all(weights[Taste.name] for weights in engine.blend.weights.values() if Taste.name in weights)
        and not (engine.rules or engine.overlay.hidden or engine.corpus.sensitive.any())
        and query.k <= LONGEST
        and _PLAIN.items() <= vars(query).items()
    )


def results(engine: Engine, query: Query, users: Sequence[str], brief: bool = False) -> dict[str, Result]:
    """The lists of those users that it can answer, if the query `suits`."""
    source, items = engine.sources[Taste.name], engine.corpus.items
    places = {user: place for user in users if (place := _unchanged(engine, user)) is not None}
    if not places or not isinstance(source, Taste):
        return {}
    askers = known_users(engine.corpus, np.array(list(places.values())))
    if (weights := engine.blend.steered_each(askers, engine.factors).get(Taste.name)) is None:
        return {}
    listed, values, scores, sure = _ranked(engine, source, askers, weights, query.k)
    flat, totals, k = listed.ravel().tolist(), scores.ravel().tolist(), query.k
    parts: list[tuple[Reason, ...]] = [()] * len(flat)
    for row in np.flatnonzero(sure).tolist() if query.explain != "score" else ():
        asker = askers if len(askers) == 1 else askers.take(np.array([row]))
        line = Line(source, weights.item(row), np.zeros(len(items), np.float32))
        line.values[listed[row]] = values[row]
        ledgers = write_ledgers(engine.corpus, asker, [line], (), listed[row], scores[row], query.explain, brief)
        parts[row * k : (row + 1) * k] = [why.parts for why in ledgers]

    titles, facts = list(map(items.title, flat)), _facts(engine, askers, listed, values / weights)
    whys = map(Reason, repeat("total"), repeat(None), totals, titles, parts, facts)
    picks = tuple(map(Pick, map(items.ids.__getitem__, flat), titles, cycle(range(1, k + 1)), totals, whys))
    lists = zip(places, range(0, len(flat), k), _actions(askers), strict=True)
    return {user: Result(picks[at : at + k], (), actions) for user, at, actions in compress(lists, sure.tolist())}


def _unchanged(engine: Engine, user: str) -> int | None:
    """The place of a user whom the model knows as they were fitted, and who is not also an item."""
    users, overlay = engine.corpus.users, engine.overlay
    if (place := users.find(user)) is None or engine.corpus.as_item[place] >= 0:
        return None
    return None if overlay.knows(users.ids[place]) or users.is_among(place, overlay.erased) else place


def _ranked(
    engine: Engine, source: Taste, askers: RequestBlock, weights: Floats, k: int
) -> tuple[Ints, Floats, Floats, Mask]:
    """Rows × k: the items, the source's line and the scores. Then, by asker, whether no other item could enter."""
    past, scale, tastes = askers.histories, engine.blend.scales[Taste.name], source.tastes(askers)
    barred = past.taken | (past.strength < 0)
    with one_blas_thread:
        items, products = source.rings.largest(tastes, k + SPARE, (past.row[barred], past.item[barred]))
    values = weights * scale(products, source.spreads_of(tastes))
    scores = values.astype(np.float64).round(DECIMALS)
    order = np.arange(len(askers))[:, None], np.lexsort((items, -scores))
    items, values, scores = items[order], values[order], scores[order]
    # A weaker product may round to one step more.
    sure = scores[:, k - 1] > scores[:, -1].clip(0) + 1.5 * 10**-DECIMALS
    sure &= _counts(past, purchases(past)) > 0
    return items[:, :k], values[:, :k], scores[:, :k], sure


def _facts(engine: Engine, askers: RequestBlock, listed: Ints, scaled: Floats) -> list[Facts]:
    """By pick, the chance of a purchase and its value."""
    forecaster, past, k = engine.forecaster, askers.histories, listed.shape[1]
    if not forecaster.chances.days:
        return [{} for _ in range(listed.size)]
    users, activity, new = askers.users.repeat(k), forecaster.activity(past).repeat(k, axis=0), np.full(listed.size, -1)
    forecast = forecaster.forecast(users, listed.ravel(), activity, past, new, lambda _: scaled.ravel())
    return forecast.facts(forecaster.chances.days)


def _actions(askers: RequestBlock) -> Iterator[tuple[Action, ...]]:
    past = askers.histories
    counts = (_counts(past, own).tolist() for own in (past.strength < 0, past.taken))
    return map(_removals, *counts)


def _counts(past: Histories, marked: Mask) -> Ints:
    """By row, how many entries are marked."""
    return np.diff(marked.nonzero()[0].searchsorted(past.starts))


@lru_cache(4096)
def _removals(disliked: int, seen: int) -> tuple[Action, ...]:
    both = Action("disliked", f"Left out {DISLIKED}", disliked), Action("seen", f"Left out {SEEN}", seen)
    return tuple(action for action in both if action.count)
