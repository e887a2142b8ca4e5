"""Give an engine its chances of purchase, its line values, and what an audience needs of each user."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from whyrec.arrays import Floats
from whyrec.data.histories import DAY
from whyrec.data.indexing import Indexed
from whyrec.errors import ConfigError
from whyrec.model.calibrating import TOO_FEW, Outlook, calibrate
from whyrec.model.planning import Plan, feeds_chances, learn_all
from whyrec.model.shortlists import scale_of
from whyrec.progress import Progress
from whyrec.ranking.blend import DUE
from whyrec.ranking.chances import Chances, Customers
from whyrec.ranking.columns import measured
from whyrec.ranking.engine import Engine
from whyrec.sources.base import AnySource
from whyrec.sources.reorder import Reorder

MEASURED_CELLS = 50_000_000  # with more users × items, the first audience does this work and not every fit


def with_chances(
    engine: Engine,
    line_values: tuple[Floats, Floats],
    indexed: Indexed,
    plan: Plan,
    days: int | None,
    progress: Progress,
) -> Engine:
    corpus = engine.corpus
    progress("Calibrating chances", 0, 1)
    chances = _chances(engine, indexed, plan, days, progress)
    item_values, sizes = line_values
    customers = Customers(sizes)
    if chances.new and len(corpus.users) * len(corpus.items) <= MEASURED_CELLS:
        sources = {name: engine.sources[name] for name in chances.new.sources}
        customers = measured(customers, sources, engine.blend.scales)
    return replace(engine, chances=replace(chances, item_values=item_values), customers=customers)


def _chances(engine: Engine, indexed: Indexed, plan: Plan, days: int | None, progress: Progress) -> Chances:
    corpus, weights = engine.corpus, plan.weights["history"]
    if not corpus.span_days:
        return Chances(lack="events with times. Add a `time` column to the events, and fit again")
    names = [name for name, source in engine.sources.items() if feeds_chances(source, weights)]
    sources: Mapping[str, AnySource]
    if days is None:
        if not plan.earlier:
            return Chances(lack="a held-out period. Set `chance_days` in the config, and fit again")
        before, sources = plan.earlier
        days = int((corpus.now - before.now) // DAY)
    elif days > corpus.span_days / 2:
        raise ConfigError(
            f"chance_days cannot be {days:,}: the events cover {corpus.span_days:,.0f} days. Give half of that at most."
        )
    else:
        earlier = indexed.training(indexed.events.filter(pl.col("time") <= corpus.now - days * DAY))
        wanted = [*names, DUE] if DUE in engine.sources else names
        kinds = {name: kind for name in wanted if not (kind := type(engine.sources[name])).missing(earlier)}
        sources = learn_all(earlier, kinds, plan.settings, progress, "Learning for chances")
        before = replace(earlier.corpus, now=corpus.now - days * DAY)
    if not days:
        return Chances(lack=TOO_FEW)
    scales = engine.blend.scales
    entrants = {
        name: (source, scales[name] if engine.blend.averaged else scale_of(source, scales[name].knee), weights[name])
        for name, source in sources.items()
        if name in names
    }
    due, due_then = engine.forecaster.due, sources.get(DUE)
    assert due_then is None or isinstance(due_then, Reorder)
    today = {name: (engine.sources[name], scales[name], weights[name]) for name in entrants}
    return calibrate(Outlook(before, entrants, due_then, days), Outlook(corpus, today, due, days), indexed.events)
