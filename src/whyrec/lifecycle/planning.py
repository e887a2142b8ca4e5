"""What an experiment could detect, found by running it on the export's own past."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field
from scipy.special import ndtri

from whyrec.errors import DataError, QueryError
from whyrec.evaluation.tables import Table
from whyrec.experiment import USUAL_CONTROL, Share
from whyrec.lifecycle.cohort import Cohort, Outcome
from whyrec.lifecycle.intervals import FEWEST, boundary, interval, is_enough
from whyrec.lifecycle.refusals import unjoined_ids
from whyrec.lifecycle.sales import Sales
from whyrec.lifecycle.summary import period, rounded
from whyrec.options import Options
from whyrec.runtime.arrays import Mask
from whyrec.tabular import Cells, Tabular, paragraphs

POWER = 0.8
_AIM = 0.9  # the power in the hardest past period, since the next may be harder still
_WINDOWS = 6
_SHORTEST_PAST = 14  # days
_ACTIVE = 365  # days within which an account must have ordered
_DRAWS, _DRAWN = 10, 20_000  # the most draws of the groups, and the most accounts in all of them
_LARGEST_RISE = 3.0


class PlanSettings(Options):
    control: Share = Field(USUAL_CONTROL, description="The share held back.")
    days: int = Field(28, ge=1, le=3650, description="How long the experiment runs.")
    top: int | None = Field(None, ge=1, description="Only this many accounts: those that spent most.")


@dataclass(frozen=True)
class Detectable:
    """The smallest gain that gets a verdict 4 times in 5."""

    outcome: str
    usual: float  # for each account, in the latest such period
    difference: float  # for each account, if large and small ones gain alike
    total: float  # the same, over all who are not held back
    rise: float | None  # as a share, if each gains in proportion to its size; None if no likely one would do


@dataclass(frozen=True)
class EffectPlan(Tabular):
    """What an experiment could detect, from trying it on up to six past periods of the export."""

    accounts: int
    control: float
    days: int
    outcome: str  # the one that a verdict would rest on
    detectable: list[Detectable]
    with_half: Detectable  # the same outcome, if half the accounts were held back
    notes: list[str]

    @property
    def headline(self) -> str:
        """One sentence to forward."""
        own = self._main
        return (
            f"With {self.accounts:,} accounts, {100 * self.control:g}% held back and {period(self.days)}, you could "
            f"detect {_size(own.difference)} more {own.outcome} for each account ({_size(own.total)} in all), "
            f"on top of the usual {_size(own.usual)}."
        )

    @property
    def details(self) -> list[str]:
        """The sentences under the headline."""
        own, half = self._main, self.with_half
        lines = ["A gain of that size gets a verdict at least 4 times in 5, if the weeks ahead are like earlier ones."]
        needed = f"it takes a rise of {_percent(own.rise)}" if own.rise else "no likely rise would be detected"
        lines.append(f"If the accounts gain in proportion to their size, {needed}.")
        if self.control < 0.45 and half.difference < own.difference:
            rise = f", or a rise of {_percent(half.rise)}" if half.rise else ""
            lines.append(f"With half held back, you could detect {_size(half.difference)} for each account{rise}.")
        return lines

    @property
    def tables(self) -> list[Table]:
        """The figures by outcome, to print."""
        rows = [
            [own.outcome, *map(_size, (own.usual, own.difference, own.total)), _percent(own.rise) if own.rise else ""]
            for own in self.detectable
        ]
        return [Table(["for each account", "usual", "detectable", "in all", "or a rise of"], [rows])]

    @property
    def _main(self) -> Detectable:
        return next(own for own in self.detectable if own.outcome == self.outcome)

    def _cells(self) -> Cells:
        return Cells.of(self.detectable, outcome=str, usual=float, difference=float, total=float, rise=float)

    def _drawn(self) -> str:
        tables = "".join(table.to_html() for table in self.tables)
        return paragraphs([self.headline, *self.details]) + tables + paragraphs(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"headline": self.headline, "details": self.details, "power": POWER} | asdict(self)


def _size(value: float) -> str:
    return rounded(value, 2 * abs(value)) if abs(value) >= 10 else f"{value:.2g}"


def _percent(share: float) -> str:
    return f"{share:.{int(share < 0.1)}%}"


def plan(sales: Sales, settings: PlanSettings, users: pl.Series | None = None) -> EffectPlan:
    """Seasons differ, so it tries several past periods and promises only what the hardest of them allowed."""
    days, step = settings.days, max(settings.days // 2, 28)
    starts = [
        start for at in range(_WINDOWS) if (start := sales.end - days - at * step) >= sales.start + _SHORTEST_PAST
    ]
    if not starts:
        raise DataError(
            f"The export covers {period(sales.end - sales.start)}, too little to try {period(days)} on. "
            f"Export at least {period(days + _SHORTEST_PAST)}, or plan a shorter experiment."
        )
    if users is not None:
        users = sales.spelled("user", users).unique().sort()
        for refusal in unjoined_ids(sales, users, np.ones(len(users), bool)):
            raise DataError(refusal.message)
    main, count = "revenue" if sales.money else "orders", len(listed(sales, sales.end, settings.top, users))
    if count * min(settings.control, 1 - settings.control) < FEWEST:
        raise QueryError(
            f"{count:,} accounts with {100 * settings.control:g}% held back leave a group of under {FEWEST}. "
            "List more accounts, or make the groups more equal."
        )
    cohorts = [_cohort(sales, start, listed(sales, start, settings.top, users)) for start in starts]
    found = {}
    for name in ("buyers", "orders", *sales.money):
        outcomes = [own.outcome(name, np.full(len(own.starts), float(days))) for own in cohorts if len(own.starts)]
        for control in {settings.control, 0.5} if name == main else {settings.control}:
            found[name, control] = _detectable(name, outcomes, count, control, days)
    notes = [f"The export has room for only {len(starts)} of these periods, so the figures are rough."]
    asked = [own for (_, control), own in found.items() if control == settings.control]
    asked = [
        own for own in asked if own.outcome != "buyers" or own.usual + own.difference <= 1
    ]  # at most all can order
    return EffectPlan(
        count, settings.control, days, main, asked, found[main, 0.5], sales.notes + notes * (len(starts) < 3)
    )


def listed(sales: Sales, start: float, top: int | None, users: pl.Series | None = None) -> pl.Series:
    """The accounts that a list made on that day would have held."""
    past = sales.lines.filter(pl.col("time").is_between(start - _ACTIVE, start, "left"))
    spent = past.group_by("user").agg(spent=pl.col("revenue" if sales.money else "orders").sum().round(6))
    if users is not None:
        spent = users.alias("user").to_frame().join(spent, on="user", how="left").fill_null(0)
    return spent.sort("spent", "user", descending=[True, False])["user"][:top]


def _cohort(sales: Sales, start: float, users: pl.Series) -> Cohort:
    return Cohort(sales, users, np.full(len(users), start))


def _detectable(name: str, outcomes: Sequence[Outcome], count: int, control: float, days: int) -> Detectable:
    z = boundary(days)
    trials = [
        (own, draws) for own in outcomes if own.values.any() and (draws := list(_draws(len(own.values), control, z)))
    ]
    if not trials:
        raise DataError(f"The past has too few of these accounts, or of their {name}, to plan on. List more of them.")
    usual = float(trials[0][0].values.mean())
    difference = max(_needed(own, draws, z, 0.0) for own, draws in trials)
    rise = np.inf if name == "buyers" else 0.0
    for own, draws in trials:
        rise = _rise(own, draws, z, rise)
    total = difference * count * (1 - control)
    return Detectable(name, usual, difference, total, rise if rise < _LARGEST_RISE else None)


def _draws(count: int, control: float, z: float) -> Iterator[Mask]:
    dice = np.random.default_rng(0)
    for _ in range(min(_DRAWS, 1 + _DRAWN // count)):
        if is_enough(treated := dice.permutation(count) >= round(control * count), z):
            yield treated


def _needed(outcome: Outcome, draws: Sequence[Mask], z: float, rise: float) -> float:
    """The difference that clears the interval's margin often enough, amid the noise of such a `rise`."""
    needed = []
    for treated in draws:
        adjusted = (replace(outcome, values=outcome.values * (1 + rise * treated)) if rise else outcome).adjusted
        found, spread = interval(adjusted, treated, z, outcome.unit), adjusted.std() / treated.std()
        needed.append(found.difference - found.low + ndtri(_AIM) * spread / np.sqrt(len(treated)))
    return float(np.mean(needed))


def _rise(outcome: Outcome, draws: Sequence[Mask], z: float, least: float) -> float:
    """A rise in proportion adds noise of its own, so it is sought step by step."""
    before, rise, mean = -1.0, least, float(outcome.values.mean())
    while 1.01 * before < rise < _LARGEST_RISE:
        before, rise = rise, _needed(outcome, draws, z, rise) / mean if mean > 0 else np.inf
    return max(rise, least)
