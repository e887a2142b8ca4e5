"""An effect for its readers: as JSON, as tables, and as one HTML file that needs no script and no network."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import groupby
from math import floor, log10
from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import Markup

from whyrec.evaluation import charts
from whyrec.evaluation.page import render, write_page
from whyrec.evaluation.tables import Table
from whyrec.lifecycle import summary
from whyrec.lifecycle.intervals import Interval
from whyrec.lifecycle.results import Findings, OutcomeEffect, Split
from whyrec.lifecycle.summary import rounded
from whyrec.tabular import Cells, Tabular, paragraphs

CAUTION = (
    "Among many splits, one will look best by chance. Treat a gap between two rows as a question for the next "
    "experiment, not as a finding, and judge nobody by it."
)


@dataclass(frozen=True, repr=False)
class Effect(Findings, Tabular):
    """What an experiment found. Accounts count in the group that they were assigned to.

    The outcomes are `buyers`, `orders`, `revenue`, `margin`, and the revenue of the `pitched` items and of the `rest`.
    The verdict rests on revenue or, without prices, on orders: `more`, `less` or `unclear`.

    Each outcome is regressed on the account's own earlier pace (CUPED). The intervals are 95% confidence sequences,
    tightest at four weeks, which span about 3.1 standard errors where one look would need 1.96. Their tails come from a
    saddlepoint approximation to the draw, and no spend is capped.

    A refusal's `cause` is `sizes` (the groups are not as planned), `window` (the export does not cover the period),
    `ids` (the tables' ids do not match), `groups` (over 5% of the accounts are in several) or `too_few`.
    """

    @property
    def headline(self) -> str:
        """One sentence to forward."""
        return summary.headline(self)

    @property
    def details(self) -> list[str]:
        """The sentences under the headline."""
        return list(summary.details(self))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: its fields, `headline`, `details`, `verdict` and `weeks_to_go`."""
        wait = summary.weeks_to_go(self.leading[0], self.days) if self.verdict == "unclear" else None
        words = {"headline": self.headline, "details": self.details, "verdict": self.verdict, "weeks_to_go": wait}
        return words | self.figures()

    def to_html(self) -> str:
        """The report, with a chart over time and splits by purpose, owner and size."""
        groups = list(dict.fromkeys(own.group for own in self.effects))
        splits = [(key, list(own)) for key, own in groupby(self.splits, lambda own: (own.group, own.by))]
        return render(
            "whyrec.lifecycle",
            "effect.html",
            effect=self,
            several=len(self.groups) > 2,
            over_time={group: self._over_time(group) for group in groups},
            splits=[(*key, _bars(own), _split_table(own)) for key, own in splits],
            caution=CAUTION,
        )

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write the report as one file."""
        write_page(Path(path), self.to_html())

    @property
    def tables(self) -> list[Table]:
        """The figures to print: a table for each group but control."""
        return [self._table(group) for group in dict.fromkeys(own.group for own in self.effects)]

    def _table(self, group: str) -> Table:
        header = ["for each account", group, "control", "difference", "95% interval", "in all"]
        return Table(header, [[self._row(own) for own in self.effects if own.group == group]])

    def _row(self, own: OutcomeEffect) -> list[str]:
        amount = "revenue" if self.outcome == "revenue" else "units"
        labels = {
            "buyers": "share who ordered",
            "pitched": f"{amount}, pitched products",
            "rest": f"{amount}, the rest",
        }
        scale, unit = (100, "%") if own.outcome == "buyers" else (1, "")
        digits = _digits(scale * (own.high - own.low))
        means = [f"{scale * mean:z,.{digits}f}{unit}" for mean in (own.mean, own.control_mean)]
        gap = _signed(scale * own.difference, digits) + " points" * bool(unit)
        total = rounded(own.total.difference, own.total.high - own.total.low)
        return [labels.get(own.outcome, own.outcome), *means, gap, _range(own.times(scale)), total]

    def _over_time(self, group: str) -> Markup:
        looks = [(own.days, own.total) for own in self.looks if own.group == group]
        noun, unit = ("weeks", 7) if looks[-1][0] >= 14 else ("days", 1)
        points = [(days / unit, own.difference, own.low, own.high) for days, own in looks]
        return charts.band(f"Extra {self.outcome} so far", points, f"{noun} since the start")

    def _cells(self) -> Cells:
        figures = dict.fromkeys(("mean", "control_mean", "difference", "low", "high"), float)
        return Cells.of(self.effects, group=str, outcome=str, accounts=int, **figures)

    def _drawn(self) -> str:
        tables = "".join(table.to_html() for table in self.tables)
        return paragraphs([self.headline, *self.details]) + tables + paragraphs(self.notes)

    def __repr__(self) -> str:
        return f"<whyrec.Effect: {self.headline}>"


def _digits(width: float) -> int:
    return min(max(1 - floor(log10(width)), 0), 4) if width > 0 else 0


def _signed(value: float, digits: int) -> str:
    return f"{value:+z,.{digits}f}".replace("-", "−")


def _bars(splits: Sequence[Split]) -> Markup | None:
    """All in one colour, so that none stands out as the best."""
    rows = [charts.Bar(own.value[:32], *astuple(own.effect)) for own in splits if own.effect]
    digits = _digits(min((own.high - own.low for own in rows), default=0))
    return charts.bars(f"The difference for each account, by {splits[0].by}", rows, digits) if rows else None


def _split_table(splits: Sequence[Split]) -> Table:
    rows = [
        [own.value, f"{own.accounts:,}", f"{own.controls:,}", _range(own.effect) if own.effect else "too few to tell"]
        for own in splits
    ]
    return Table([splits[0].by, "accounts", "in control", "95% interval"], [rows])


def _range(found: Interval) -> str:
    digits = _digits(found.high - found.low)
    return f"{_signed(found.low, digits)} to {_signed(found.high, digits)}"
