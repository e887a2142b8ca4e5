"""Compare an experiment's groups as they were assigned, whoever was in fact called or looked at a list."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from math import ceil

import numpy as np
import polars as pl

from whyrec.corpus.histories import DAY
from whyrec.data.events import seconds
from whyrec.data.values.cells import places_in
from whyrec.experiment import CONTROL
from whyrec.lifecycle import refusals
from whyrec.lifecycle.assignments import SPLITS, Assignments
from whyrec.lifecycle.cohort import Cohort, Outcome
from whyrec.lifecycle.intervals import boundary, interval, is_enough, plain_interval
from whyrec.lifecycle.results import Findings, Group, Look, OutcomeEffect, Split
from whyrec.lifecycle.sales import Sales, day_of
from whyrec.runtime.arrays import Floats, Mask

_MOST_LOOKS = 13
_MOST_VALUES = 30  # of one split
_LARGEST = 0.05  # the share of accounts that the split by size sets apart


def measure(assignments: Assignments, sales: Sales, days: int | None = None) -> Findings:
    """Each account counts from its first assignment: for so many `days`, or else until the export ends."""
    accounts, pitches = _first_assignments(assignments.rows, sales)
    starts, moved = accounts["time"].to_numpy(), int(accounts["moved"].sum())
    spans = (sales.end - starts).clip(0)
    if days:
        spans = np.where(spans + sales.closure * (spans > 0) >= days, float(days), 0.0)
    cohort, outcome = Cohort(sales, accounts["user"], starts), "revenue" if sales.money else "orders"
    groups = _groups(accounts["group"], spans > 0, assignments)
    known = accounts["known"].to_numpy() if "known" in accounts.columns else np.ones(accounts.height, bool)
    faults = [*refusals.wrong_sizes(groups), *refusals.moved_accounts(moved, accounts.height)]
    faults += [*refusals.unjoined_ids(sales, accounts["user"], known)] or [
        *refusals.unlike_pasts(accounts["group"], cohort.has_past)
    ]
    if not spans.any():
        faults.append(refusals.short_export(sales, starts, days))
    elif (starts + spans).max() <= sales.start:
        faults.append(refusals.late_export(sales, starts))
    period = day_of(starts.min()), day_of(sales.end - 1), float(days or spans.max())
    found = Findings(assignments.experiment, *period, outcome, groups, faults, [*sales.notes])
    if faults:
        return found

    comparisons = [_Comparison(cohort, accounts["group"], own.group, spans, len(groups) - 1) for own in groups[1:]]
    if not (comparisons := [own for own in comparisons if is_enough(own.treated, own.z)]):
        return replace(found, refusals=[refusals.too_few(groups)])
    names = ["buyers", "orders", *sales.money]
    if pitches.height:
        amount = "revenue" if sales.money else "units"
        cohort.with_column((cohort.lines[amount] * _is_pitched(cohort, pitches)).alias("pitched"))
    splits = accounts.select(name for name in SPLITS if name in accounts.columns).get_columns()
    splits.append(_by_size(cohort.pace(outcome)))
    for own in comparisons:
        main = own.outcome(outcome)
        found.effects.extend(own.effect(name, main if name == outcome else own.outcome(name)) for name in names)
        if pitches.height:
            found.effects.extend(own.pitched_and_rest(main if sales.money else own.outcome(amount)))
        found.looks.extend(own.looks(outcome, main))
        found.splits.extend(own.splits(main, splits, found.notes))
    found.notes.extend(_notes(found, sales, accounts, cohort, moved, days))
    return found


def _first_assignments(rows: pl.DataFrame, sales: Sales) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each account, and the pitches of its first list.

    Later lists follow from what the account did since, so their pitches would differ between the groups.
    """
    time = seconds(rows) / DAY  # an order dated on the day of the assignment may have come after it
    rows = rows.with_columns(sales.spelled("user", rows["user"]), time=time.floor() if sales.dated else time)
    rows = rows.sort("user", "time", "group", maintain_order=True).with_columns(account=pl.col("user").rle_id())
    moved, is_first = (
        (pl.col("group") != pl.col("group").shift()).fill_null(False),
        pl.col("account").diff().ne_missing(0),
    )
    rows = rows.with_columns(moved=pl.col("account").is_in(pl.col("account").filter(moved & ~is_first).implode()))
    rows = rows.filter(pl.col("time") == pl.when(is_first).then("time").forward_fill())
    accounts = rows.drop("item", strict=False).filter(is_first)
    if "item" not in rows.columns:
        return accounts, pl.DataFrame()
    pitches = rows.select("account", "item")
    pitches = (pitches.explode("item") if rows["item"].dtype == pl.List else pitches).drop_nulls()
    return accounts, pitches.with_columns(sales.spelled("item", pitches["item"]))


def _is_pitched(cohort: Cohort, pitches: pl.DataFrame) -> pl.Series:
    items = cohort.lines["item"].unique()

    def pairs(accounts: pl.Series, own: pl.Series) -> pl.Series:
        return accounts.cast(pl.Int64) * len(items) + places_in(items, own)

    offered = pairs(pitches["account"], pitches["item"]).drop_nulls()
    return pairs(cohort.lines["user"], cohort.lines["item"]).is_in(offered.implode())


def _groups(assigned: pl.Series, covered: Mask, assignments: Assignments) -> list[Group]:
    """Control first."""
    counts, compared = (dict(own.value_counts().iter_rows()) for own in (assigned, assigned.filter(covered)))
    names = [CONTROL, *sorted({*counts, *assignments.planned} - {CONTROL})]
    return [Group(name, counts.get(name, 0), compared.get(name, 0), assignments.planned.get(name)) for name in names]


def _by_size(pace: Floats) -> pl.Series:
    """A few large accounts make most of the noise, so the others often have a clear result first."""
    is_large = pl.Series("size", pace > np.quantile(pace, 1 - _LARGEST))
    return is_large.replace_strict({True: f"the largest {_LARGEST:.0%}", False: "the others"})


class _Comparison:
    """One group against control."""

    def __init__(self, cohort: Cohort, groups: pl.Series, group: str, spans: Floats, rivals: int) -> None:
        self._cohort, self._group, self._spans, self._rivals = cohort, group, spans, rivals
        self._in_group = (groups == group).to_numpy()
        self._kept = (self._in_group | (groups == CONTROL).to_numpy()) & (spans > 0)
        self.treated = self._in_group[self._kept]
        self._elapsed = float((cohort.starts + spans)[spans > 0].max() - cohort.starts.min())
        self.z = boundary(self._elapsed, rivals)

    def outcome(self, name: str) -> Outcome:
        return self._cohort.outcome(name, self._spans).of(self._kept)

    def effect(self, name: str, outcome: Outcome, adjusted: Floats | None = None) -> OutcomeEffect:
        treated, unit = self.treated, outcome.unit
        found = interval(outcome.adjusted if adjusted is None else adjusted, treated, self.z, unit)
        raw = interval(outcome.values, treated, self.z, unit)
        if name == "buyers":  # two shares cannot differ by more
            found, raw = (replace(own, low=max(own.low, -1.0), high=min(own.high, 1.0)) for own in (found, raw))
        own, control = outcome.values[treated], outcome.values[~treated]
        return OutcomeEffect(
            **asdict(found),
            outcome=name,
            group=self._group,
            accounts=len(own),
            mean=float(own.mean()),
            control_mean=float(control.mean()),
            plain=plain_interval(own, control),
            narrowed=1 - (found.high - found.low) / (raw.high - raw.low) if raw.high > raw.low else 0.0,
        )

    def pitched_and_rest(self, whole: Outcome) -> list[OutcomeEffect]:
        """The two add up to the whole."""
        pitched = self.outcome("pitched")
        rest = replace(whole, values=whole.values - pitched.values)
        return [self.effect("pitched", pitched), self.effect("rest", rest, whole.adjusted - pitched.adjusted)]

    def looks(self, name: str, last: Outcome) -> Iterator[Look]:
        """Weekly, or every few weeks of a long experiment; the last is the verdict's."""
        starts, step = self._cohort.starts, 7 * ceil(self._elapsed / 7 / _MOST_LOOKS)
        for days in (*np.arange(step, self._elapsed - 1, step).tolist(), self._elapsed):
            spans = (starts.min() + days - starts).clip(0, self._spans) if days < self._elapsed else self._spans
            kept, z = self._kept & (spans > 0), boundary(days, self._rivals)
            if is_enough(treated := self._in_group[kept], z):
                outcome = self._cohort.outcome(name, spans).of(kept) if days < self._elapsed else last
                found = interval(outcome.adjusted, treated, z, outcome.unit)
                yield Look(**asdict(found), outcome=name, group=self._group, accounts=int(treated.sum()), days=days)

    def splits(self, outcome: Outcome, columns: list[pl.Series], notes: list[str]) -> Iterator[Split]:
        """The intervals of one column's values are widened, so that they hold all together."""
        for column in columns:
            cells = column.filter(self._kept).fill_null(f"no {column.name}").alias("value")
            values = cells.value_counts().sort("count", "value", descending=[True, False])["value"]
            if len(values) < 2:
                continue
            if len(values) > _MOST_VALUES:
                notes.append(f"The split by {column.name} shows the {_MOST_VALUES} largest of {len(values):,}.")
            z = boundary(self._elapsed, self._rivals * min(len(values), _MOST_VALUES))
            for value in values[:_MOST_VALUES].sort():
                treated = self.treated[kept := (cells == value).to_numpy()]
                found = interval(outcome.adjusted[kept], treated, z, outcome.unit) if is_enough(treated, z) else None
                yield Split(self._group, column.name, value, int(treated.sum()), int((~treated).sum()), found)


def _notes(
    found: Findings, sales: Sales, accounts: pl.DataFrame, cohort: Cohort, moved: int, days: int | None
) -> Iterator[str]:
    if not any(own.planned_share for own in found.groups):
        yield "The groups' sizes were not checked, as the planned share is not known. Give it as --control."
    if late := sum(own.accounts - own.compared for own in found.groups):
        lack = f"their {days} days are over" if days else "they were assigned"
        yield f"{late:,} accounts are left out for now, since the export ends before {lack}."
    for own in found.groups[1:]:
        if not found.effect(found.outcome, own.group):
            yield f"The group {own.group} has too few accounts to compare: {own.compared:,}."
    if moved:
        yield f"{moved:,} accounts are in more than one group, and count in their first."
    if absent := accounts.height - int(accounts["user"].is_in(sales.users.implode()).sum()):
        yield f"{absent:,} of the {accounts.height:,} accounts are not in the export, and count as not ordering."
    if sales.start > cohort.starts.min() + sales.closure + 1:
        yield f"The export begins on {day_of(sales.start)}, after the experiment did. Any earlier orders are missed."
    if not cohort.has_past.any():
        yield "The export has no orders from before the start. With the year before, the intervals would be narrower."
    if (pitched := found.effect("pitched")) and not (pitched.mean or pitched.control_mean):
        yield "No account bought what it was pitched. Check that both tables have the same ids of items."
    if not sales.money:
        yield "The export has no prices, so the verdict is on orders."
