"""What an experiment found, as plain data. Every interval is of 95%, and holds however often someone looks."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Literal

from whyrec.lifecycle.intervals import Interval

Verdict = Literal["more", "less", "unclear"]


@dataclass(frozen=True)
class Group:
    group: str
    accounts: int  # as assigned
    compared: int  # those whose window the export covers
    planned_share: float | None


@dataclass(frozen=True)
class Difference(Interval):
    """A group's outcome less the control group's, for each account."""

    outcome: str
    group: str
    accounts: int  # of the group

    @property
    def total(self) -> Interval:
        return self.times(self.accounts)


@dataclass(frozen=True)
class OutcomeEffect(Difference):
    mean: float
    control_mean: float
    plain: Interval  # the two means' difference, with the textbook's interval for one look
    narrowed: float  # the share of the interval's width that the accounts' past took away


@dataclass(frozen=True)
class Look(Difference):
    """As it stood so many days after the first assignment."""

    days: float


@dataclass(frozen=True)
class Split:
    """The verdict's outcome among the accounts with one `value` of a column."""

    group: str
    by: str
    value: str
    accounts: int
    controls: int
    effect: Interval | None  # for each account; None if they are too few


@dataclass(frozen=True)
class Refusal:
    cause: Literal["sizes", "window", "ids", "groups", "too_few"]
    message: str


@dataclass(frozen=True)
class Findings:
    experiment: str | None
    start: date
    end: date  # the export's last day
    days: float  # of each account's window or, if they differ, of the longest
    outcome: str  # the one that the verdict rests on
    groups: list[Group]
    refusals: list[Refusal]  # with any, there are no figures
    notes: list[str]
    effects: list[OutcomeEffect] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list)

    def effect(self, outcome: str, group: str | None = None) -> OutcomeEffect | None:
        """One outcome's difference from the control group; by default, that of the first other group."""
        return next((own for own in self.effects if own.outcome == outcome and group in (None, own.group)), None)

    @property
    def leading(self) -> list[OutcomeEffect]:
        """Each group's effect on the verdict's outcome: the clear ones first, and then the largest."""
        own = (one for one in self.effects if one.outcome == self.outcome)
        return sorted(own, key=lambda one: (not one.sign, -one.difference))

    @property
    def verdict(self) -> Verdict | None:
        """`more`, `less` or `unclear`; None if there is a refusal."""
        words: dict[int, Verdict] = {1: "more", -1: "less", 0: "unclear"}
        return words[self.leading[0].sign] if self.effects else None

    def figures(self) -> dict[str, Any]:
        """Its fields, as plain data."""
        body: dict[str, Any] = asdict(self) | {"start": self.start.isoformat(), "end": self.end.isoformat()}
        for name in ("effects", "looks"):
            entries = zip(body[name], getattr(self, name), strict=True)
            body[name] = [{"outcome": 0, "group": 0} | entry | {"total": asdict(own.total)} for entry, own in entries]
        return body
