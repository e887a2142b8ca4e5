"""Every customer's chance of taking one item: those of the fit at once, and those with later events one by one."""

from dataclasses import dataclass

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.reindex import Moved, Reindex
from whyrec.corpus.restating import restated
from whyrec.packages.by_user import lines_by_user
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.forecast import Forecast
from whyrec.ranking.resolve import erased_partners, resolve
from whyrec.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Prospects:
    """The corpus's users in their places, then anyone whom only the overlay knows."""

    ids: list[str]
    forecast: Forecast
    has_it: Mask
    latest: Floats  # when each last took anything; -inf for never


def prospects_for(engine: Engine, item: int) -> Prospects:
    corpus, overlay = engine.corpus, engine.overlay
    entries = np.full(len(corpus.users), -1)
    entries[corpus.takers_of(item)] = corpus.taker_entries[slice(*corpus.takers.indptr[item : item + 2])]
    forecast, latest = _fitted(engine, item, entries)
    past, gone = corpus.histories, erased_partners(corpus, overlay)
    bereft = [corpus.users.ids[at] for at in past.row[np.isin(past.item, gone)]] if len(gone) else []
    heard = dict.fromkeys((*overlay.added, *overlay.attributes, *bereft))
    changed = [user for user in heard if user not in overlay.erased]
    newcomers = sorted(user for user in changed if corpus.users.find(user) is None)
    ids, places = [*corpus.users.ids, *newcomers], {user: at for at, user in enumerate(newcomers, len(corpus.users))}
    rows = np.minimum(np.arange(len(ids)), len(corpus.users) - 1)  # a newcomer's row is overwritten below
    everyone = Prospects(ids, forecast.take(rows) if newcomers else forecast, entries[rows] >= 0, latest[rows])
    for user in changed:
        _update(everyone, engine, item, user, places[user] if user in places else corpus.users.place(user))
    everyone.forecast.known[[at for user in overlay.erased if (at := corpus.users.find(user)) is not None]] = False
    return everyone


def attributes_of(engine: Engine, everyone: Prospects) -> Attributes:
    """A row for each prospect, with what their profiles have stated since the fit."""
    known, profiles = engine.corpus.users.attributes, engine.overlay.attributes
    reindex = Reindex({"user": Moved(np.arange(known.matrix.shape[0]), len(everyone.ids))})
    stated = {at: profiles[user] for at, user in enumerate(everyone.ids) if user in profiles} if profiles else {}
    return restated(reindex.attributes(known, "user"), stated)


def _fitted(engine: Engine, item: int, entries: Ints) -> tuple[Forecast, Floats]:
    corpus, past, chance_model = engine.corpus, engine.corpus.histories, engine.chance_model
    if "audience" not in engine.memo:
        latest = np.full(len(corpus.users), -np.inf)
        np.maximum.at(latest, past.row[past.strength > 0], past.last[past.strength > 0])
        engine.memo["audience"] = latest, chance_model.activity(past), lines_by_user(engine, engine.chances.slopes)
    latest, activity, lines = engine.memo["audience"]
    forecast = chance_model.forecast(np.arange(len(latest)), np.array([item]), activity, past, entries, lines(item), {})
    forecast.known[np.isinf(latest)] = False
    return forecast, latest


def _update(everyone: Prospects, engine: Engine, item: int, user: str, at: int) -> None:
    chances = engine.chances_for(resolve(engine.corpus, Query(user=user), engine.overlay))
    past = chances.request.block.histories
    everyone.forecast.known[at] = False
    if chances.possible:
        everyone.forecast.put(at, chances.forecast((), np.array([item])))
        everyone.has_it[at] = item in past.item[past.held & (past.strength > 0)]
        latest = past.last[past.strength > 0].max()
        everyone.latest[at] = latest
