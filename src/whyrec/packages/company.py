"""What the two answers about several people share: their picks, and how a ledger is closed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from math import fsum
from typing import TYPE_CHECKING, Any, overload

from whyrec.corpus.words import Words
from whyrec.explain.compare import scaled
from whyrec.query import Query
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import DECIMALS
from whyrec.reason import MOST_ENTRIES, Entry, Ledger, Reason
from whyrec.result import Pick, Result, pick_as_html
from whyrec.tabular import Cells, paragraphs


@dataclass(frozen=True)
class Member:
    user: str
    title: str


@dataclass(frozen=True)
class GroupPick(Pick):
    """An item, with the people that it is for."""

    group: tuple[Member, ...]
    text: str

    @property
    def reason(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"group": [asdict(member) for member in self.group], "text": self.text}


@dataclass(frozen=True, repr=False)
class GroupResult(Result):
    picks: tuple[GroupPick, ...]

    def _cells(self) -> Cells:
        columns, rows = super()._cells()
        groups = [[member.user for member in pick.group] for pick in self.picks]
        return Cells({**columns, "group": list[str]}, [[*row, own] for row, own in zip(rows, groups, strict=True)])

    def _drawn(self) -> str:
        picks = "".join(f"<li>{paragraphs([pick.text])}{pick_as_html(pick.why)}</li>" for pick in self.picks)
        return f"<ol>{picks}</ol>{paragraphs(self.notes)}"

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> GroupPick: ...
        @overload
        def __getitem__(self, index: slice) -> Sequence[GroupPick]: ...
        def __getitem__(self, index: int | slice) -> GroupPick | Sequence[GroupPick]: ...
        def __iter__(self) -> Iterator[GroupPick]: ...


def called(title: str, words: Words) -> str:
    """A bare number does not read as a person."""
    return f"{words.user} {title}" if title.isdigit() else title


def opening(title: str, words: Words) -> str:
    """The same at the start of a sentence."""
    return called(title, words).capitalize() if title.isdigit() else title


def refuse(query: Query, fields: Sequence[str], why: str) -> None:
    """For a validator: a field that would do nothing, or harm, is a mistake."""
    for name in fields:
        if getattr(query, name) != Query.model_fields[name].get_default(call_default_factory=True):
            raise ValueError(f"Leave `{name}` out: {why}.")


def closed(title: str, score: float, lines: Sequence[Reason]) -> Reason:
    """A score is rounded, so that equal evidence ties. Its largest line takes up the difference."""
    ordered = sorted(lines, key=lambda line: -line.value)
    if any(line.value for line in ordered):
        at = max(range(len(ordered)), key=lambda at: abs(ordered[at].value))
        ordered[at] = scaled(ordered[at], 1 + (score - fsum(line.value for line in ordered)) / ordered[at].value)
    return Reason("total", None, score, title, tuple(ordered))


def ledger_with_rules(
    title: str, ranking: Ranking, item: int, lines: Sequence[Reason], people: Sequence[Entry], rest: str
) -> Ledger:
    """The reasons are the people who count most, and the rules."""
    moving = [rule for rule in ranking.adjustments if rule.values[item]]
    rules = [Reason("rule", rule.rule, float(rule.values[item]), rule.text) for rule in moving]
    why = closed(title, float(ranking.scores[item]), [*lines, *rules])
    entries = [entry for entry in people if entry.value]
    entries += [Entry("rule", (), float(one.values[item]), one.text, {"rule": one.rule}) for one in moving if one.topic]
    shown = sorted(sorted(entries, key=lambda entry: -abs(entry.value))[:MOST_ENTRIES], key=lambda entry: -entry.value)
    if abs(left := why.value - fsum(entry.value for entry in shown)) > 10**-DECIMALS:
        shown.append(Entry("remainder", (), left, rest, {}))
    elif shown:  # as in the ledger, the largest takes up the rounding
        max(shown, key=lambda entry: abs(entry.value)).value += left
    return Ledger("total", None, why.value, title, why.parts, reasons=tuple(shown))
