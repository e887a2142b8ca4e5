"""`whyrec.effect` and `whyrec.plan_effect`. They stand here because a store may hold the assignments."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import Field

from whyrec.corpus.histories import DAY
from whyrec.data.events import seconds
from whyrec.data.read import read
from whyrec.data.values.cells import to_ids
from whyrec.errors import ConfigError, DataError
from whyrec.experiment import CONTROL, Name, Share
from whyrec.lifecycle.assignments import Assignments, chosen, read_assignments, read_listed
from whyrec.lifecycle.measuring import measure
from whyrec.lifecycle.planning import EffectPlan, PlanSettings, plan
from whyrec.lifecycle.report import Effect
from whyrec.lifecycle.sales import sales_of
from whyrec.model.fit import Location, gather, prepare
from whyrec.options import Options, as_text, parse
from whyrec.service.store_place import beside

__all__ = ["Effect", "EffectPlan", "effect", "plan_effect"]
_URL = re.compile(r"\s*[\w+]{2,}://")
_ASSIGNED = {"user": pl.String, "group": pl.String, "time": pl.Float64, "item": pl.String, "known": pl.Boolean}


class EffectSettings(Options):
    days: int | None = Field(None, ge=1, le=3650, description="Each account's window; by default to the export's end.")
    control: Share | None = Field(None, description="The share that was to be held back, if the table does not say.")
    experiment: Name | None = Field(None, description="Which one, if there are several.")


def effect(
    assignments: object,
    data: Location | None = None,
    *,
    days: int | None = None,
    control: float | None = None,
    experiment: str | None = None,
    cost: str | None = None,
    config: Location | Mapping[str, Any] | None = None,
    **given: Any,
) -> Effect:
    """What an experiment's groups bought, against its control group.

    `assignments` is a table's path, a frame, or a store: its URL, its file or its model. The other arguments give a
    later export, as they do for `fit`.
    """
    asked = parse(EffectSettings, {"days": days, "control": control, "experiment": experiment}, ConfigError)
    folder, settings, frames = gather(data, config, given)
    if (store := _store_at(assignments)) is not None:
        assigned = _stored(store, asked.experiment)
    else:
        assigned = read_assignments(assignments, asked.experiment, settings.date_order)
    if asked.control is not None:
        assigned = replace(assigned, planned={CONTROL: asked.control})
    begun = assigned.rows.select(seconds(assigned.rows).min()).item() / DAY
    sales = sales_of(read(folder, settings, frames), settings.signals, cost, begun)
    return Effect(**vars(measure(assigned, sales, asked.days)))


def plan_effect(
    data: Location | None = None,
    *,
    listed: Location | Iterable[object] | None = None,
    top: int | None = None,
    control: float | None = None,
    days: int | None = None,
    cost: str | None = None,
    config: Location | Mapping[str, Any] | None = None,
    **given: Any,
) -> EffectPlan:
    """The smallest effect that an experiment could detect, judged by the export's past.

    The accounts are those `listed`, as ids or a list's file; or else all that ordered in the last year.
    """
    stated = {name: own for name, own in {"top": top, "control": control, "days": days}.items() if own is not None}
    asked, users = parse(PlanSettings, stated, ConfigError), None
    if isinstance(listed, str | PathLike):
        users = read_listed(Path(listed))
    elif hasattr(listed, "columns"):
        raise ConfigError("`listed` takes ids or a file. Give the frame's column of users.")
    elif listed is not None:
        users = pl.Series("user", [str(as_text(user)) for user in listed], pl.String)
    dataset, settings = prepare(data, config, given)
    return plan(sales_of(dataset, settings.signals, cost), asked, users)


def _store_at(given: object) -> str | Path | None:
    if isinstance(given, str) and _URL.match(given):
        return given
    if isinstance(given, str | PathLike) and (path := Path(given)).is_file():
        with suppress(OSError), path.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                return path
        if path.suffix == ".whyrec" or beside(path).exists():
            return beside(path)
    return None


def _stored(place: str | Path, wanted: str | None) -> Assignments:
    from whyrec.service.store import Store

    with Store(place, create=False) as store:
        planned = store.experiments.planned()
        name = chosen(sorted(own for own in planned if store.experiments.sizes(own)), wanted, "The store")
        pages = [_page(rows) for rows in store.experiments.assigned(name or "")]
    if not name or not pages:
        raise DataError("The store holds no assignments. Serve with --config, and ask for users' lists first.")
    rows = pl.concat(pages)
    return Assignments(rows.with_columns(to_ids(rows["user"])), name, planned[name])


def _page(rows: Iterable[Any]) -> pl.DataFrame:
    page = pl.DataFrame([row[:-1] for row in rows], _ASSIGNED, orient="row")
    time = (pl.col("time") * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
    return page.with_columns(time, pl.col("item").str.json_decode(pl.List(pl.String)))
