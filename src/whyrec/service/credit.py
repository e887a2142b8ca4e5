"""What an experiment's lists may take credit for: feedback on their items, soon after. That is not what they caused."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import func, select

from whyrec.corpus.histories import DAY
from whyrec.corpus.signals import ANSWERS, RETURN_KINDS, kind_name
from whyrec.experiment import Experiment
from whyrec.feedback import Interaction, Retraction, as_event
from whyrec.model.model import Model
from whyrec.service.store import Store
from whyrec.service.store_tables import experiments, lists, log, named

CREDIT_DAYS = 7
_EVENTS = {"owner": pl.String, "item": pl.String, "time": pl.Float64, "bought": pl.Boolean}
_LISTS: dict[str, Any] = {
    "id": pl.String,
    "variant": pl.String,
    "owner": pl.String,
    "time": pl.Float64,
    "item": pl.List(pl.String),
}


def credit(store: Store, experiment: Experiment, model: Model) -> dict[str, Any]:
    """An event goes to the latest of its user's lists that held the item."""
    store.lists.flush()
    read, ours = store.database.read, lists.c.experiment == experiment.name
    ((since,),) = read(select(experiments.c.head).filter_by(name=experiment.name))
    shown = {group: n for group, n in read(select(lists.c.variant, func.count()).where(ours).group_by("variant"))}  # noqa: C416
    answered = select(named.c.list).where(named.c.person.in_(select(log.c.person).where(log.c.number > since)))
    columns = [lists.c[name] for name in ("id", "variant", "owner", "time", "items")]
    rows = [(*row[:-1], json.loads(row[-1])) for row in read(select(*columns).where(ours, lists.c.id.in_(answered)))]
    picks = pl.DataFrame(rows, _LISTS, orient="row").explode("item").sort("time")
    events = pl.DataFrame(list(_interest(store, since, model)), _EVENTS, orient="row").sort("time")
    within = CREDIT_DAYS * DAY
    credited = events.join_asof(picks, on="time", by=["owner", "item"], tolerance=within, check_sortedness=False)
    users, groups = store.experiments.sizes(experiment.name), []
    for group, share in experiment.planned.items():
        own = credited.filter(variant=group)
        counts = {"users": users.get(group, 0), "shown": shown.get(group, 0), "accepted": own["id"].n_unique()}
        groups.append(
            {"group": group, "planned_share": share, **counts, "bought": own.filter("bought")["id"].n_unique()}
        )
    note = (
        f"This is credit, not cause. Of the last {store.lists.days:g} days' lists, it counts those whose user showed "
        f"interest in a listed item, or bought one, within {CREDIT_DAYS} days. Many would have done so anyway. "
        "The command whyrec effect measures what the lists added."
    )
    return {"experiment": experiment.name, "measure": "credit", "note": note, "groups": groups}


def _interest(store: Store, since: int, model: Model) -> Iterator[tuple[str, str, float, bool]]:
    """The events in an item's favour that were not undone, and whether each is a purchase."""
    signals, events = model.engine.corpus.signals.widest, dict[Retraction, int]()
    for record in store.records(since, store.head()):
        if isinstance(event := as_event(record, lambda _: False), Interaction):
            events[Retraction.of(event)] = events.get(Retraction.of(event), 0) + 1
        elif event is not None:
            events[event] = events.get(event, 0) - 1
    weights = dict(zip(signals.kinds, signals.weights, strict=True))
    for event, count in events.items():
        kind = kind_name(event.kind or "")
        is_return = kind in RETURN_KINDS or (event.quantity or 0) < 0
        if count > 0 and event.rating is None and not is_return and (weight := weights.get(kind, 0)) > 0:
            yield event.user, event.item, event.time.timestamp(), ANSWERS.get(kind, weight) >= 1
