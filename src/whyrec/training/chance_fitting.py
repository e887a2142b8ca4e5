"""Give an engine its chances of purchase, its line values, and what an audience needs of each user."""

from dataclasses import replace

import polars as pl

from whyrec.corpus.histories import DAY
from whyrec.errors import ConfigError
from whyrec.packages.by_user import measured
from whyrec.ranking.blend import DUE
from whyrec.ranking.chances import Chances, Customers
from whyrec.ranking.engine import Engine
from whyrec.runtime.progress import Progress
from whyrec.sources.reorder import Reorder
from whyrec.training.calibrating import TOO_FEW, CalibrationData, Snapshot, calibrate, look_back
from whyrec.training.config import Config
from whyrec.training.line_values import LineValues
from whyrec.training.planning import Planner, feeds_chances, learn_all
from whyrec.training.validation_sets import SHARES

MEASURED_CELLS = 50_000_000  # with more users × items, the first audience does this work and not every fit


def calibration_data(planner: Planner, config: Config) -> CalibrationData | str:
    """What the held-out period shows, or else what the data lacks. It takes the earlier data out of the plan."""
    indexed, kinds, plan, weights = planner.indexed, planner.kinds, planner.plan, planner.plan.weights["history"]
    earlier, plan.earlier, days, span = plan.earlier, None, config.chance_days, planner.span_days
    if not span:
        return "events with times. Add a `time` column to the events, and fit again"
    names = [name for name, kind in kinds.items() if feeds_chances(kind, weights)]
    if days is None and not earlier and DUE in kinds:  # only chances put reorders and new items on one scale
        days = int(span * SHARES["time"]) or None
    if days is None:
        if not earlier:
            return "a held-out period. Set `chance_days` in the config, and fit again"
        before, sources = earlier
        days = int((planner.now - before.now) // DAY)
    elif days > span / 2:
        raise ConfigError(
            f"chance_days cannot be {days:,}: the events cover {span:,.0f} days. Give half of that at most."
        )
    else:
        del earlier  # before another set of histories is made
        data = indexed.training(indexed.events.filter(pl.col("time") <= planner.now - days * DAY))
        wanted = {name: kinds[name] for name in (*names, DUE) if name in kinds and not kinds[name].missing(data)}
        sources = learn_all(data, wanted, plan.settings, planner.progress, "Learning for chances")
        before = replace(data.corpus, now=planner.now - days * DAY)
    if not days:
        return TOO_FEW
    planner.progress("Calibrating chances", 0, 2)
    blended = {name: (own, plan.scale(own, config), weights[name]) for name, own in sources.items() if name in names}
    return look_back(Snapshot(before, blended, Reorder.among(sources), days), indexed.events) or TOO_FEW


def with_chances(
    engine: Engine, values: LineValues, past: CalibrationData | Chances | str, progress: Progress
) -> Engine:
    """`past` may be the chances of an earlier fit with the same plan: to measure them takes a second training."""
    corpus, blend = engine.corpus, engine.blend
    progress("Calibrating chances", 1, 2)
    if isinstance(past, str):
        chances = Chances(lack=past)
    elif isinstance(past, Chances):
        chances = past
    else:
        today = {own: (engine.sources[own], blend.scales[own], blend.weights["history"][own]) for own in past.sources}
        chances = calibrate(past, Snapshot(corpus, today, engine.chance_model.due, past.days))
    customers = Customers(values.user_sizes, own_sizes=values.own_sizes)
    if chances.new and len(corpus.users) * len(corpus.items) <= MEASURED_CELLS:
        sources = {name: engine.sources[name] for name in chances.new.sources}
        customers = measured(customers, sources, blend.scales)
    chances = replace(
        chances,
        item_values=values.items,
        item_sizes=values.item_sizes,
        price_field=values.price_field,
        prices_paid=values.prices_paid,
    )
    return replace(engine, chances=chances, customers=customers)
