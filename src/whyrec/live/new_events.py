"""Add the events of feedback that an export does not hold as well."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import polars as pl

from whyrec.corpus.signals import ANSWERS, RETURN_KINDS, USUAL_KINDS, kind_name
from whyrec.data.dataset import Dataset
from whyrec.feedback import Interaction

SAME_EVENT = timedelta(days=1)  # an export may have only dates, or the times of another zone
_COLUMNS = pl.Schema(
    {"user": pl.String(), "item": pl.String(), "time": pl.Datetime("us"), "kind": pl.String()}
    | dict.fromkeys(("rating", "quantity", "price"), pl.Float64())
)
Row = dict[str, Any]


def with_events(dataset: Dataset, records: Sequence[Interaction]) -> tuple[Dataset, int]:
    """And how many were new. Each row of the export stands for one record at most."""
    events = dataset.events
    rows = [{name: getattr(record, name) for name in _COLUMNS} for record in records]
    for row in rows:
        row["time"] = row["time"].replace(tzinfo=None)
    given = pl.DataFrame(rows, _COLUMNS)
    exported: dict[object, list[Row]] = {}
    shared = events.select(name for name in _COLUMNS if name in events.columns)
    for row in shared.join(given, on=["user", "item"], how="semi").iter_rows(named=True):
        exported.setdefault(_meaning(row), []).append(row)
    rows.sort(key=lambda row: row["time"])
    new = pl.DataFrame([row for row in rows if not _claim(exported.get(_meaning(row), []), row)], _COLUMNS)
    if new.is_empty():
        return dataset, 0
    new = new.select(column.name for column in new if column.null_count() < new.height)
    if "time" not in (events if events.height else dataset.deals).columns:
        new, events = _without_times(new, events)
    return replace(dataset, events=pl.concat([events, new], how="diagonal_relaxed")), new.height


def _meaning(row: Row) -> object:
    """A purchase is one event, whether it is called `order`, `bought` or nothing."""
    kind = kind_name(row.get("kind") or "")
    verb, weight = USUAL_KINDS.get(kind, (kind, None if kind else 1.0))
    if kind in RETURN_KINDS or (row.get("quantity") or 0) < 0:
        verb = "returned"
    elif row.get("rating") is not None or (weight == 1 and kind not in ANSWERS):
        verb = ""
    return row["user"], row["item"], verb, row.get("rating")


def _claim(exported: list[Row], row: Row) -> bool:
    """Take the export's nearest row for this record, if it has one."""
    gaps = [abs(own.get("time", row["time"]) - row["time"]) for own in exported]
    if not gaps or min(gaps) >= SAME_EVENT:
        return False
    del exported[gaps.index(min(gaps))]
    return True


def _without_times(new: pl.DataFrame, events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Nothing would then say which of two ratings is the later, so only that one stays."""
    if "rating" in new.columns:
        pair, rated = ["user", "item"], pl.col("rating").is_not_null()
        latest = new.filter(rated).unique(pair, keep="last", maintain_order=True)
        new = pl.concat([new.filter(~rated), latest])
        if "rating" in events.columns:
            events = pl.concat([events.filter(~rated), events.filter(rated).join(latest, on=pair, how="anti")])
    return new.drop("time"), events
