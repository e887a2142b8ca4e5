"""A line of the ledger, and how it draws itself as text and as HTML. Users' text stays text in both."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from html import escape
from typing import Any, Literal

from whyrec.drawing import bar, printable
from whyrec.tabular import Cells, Tabular

Kind = Literal["total", "source", "item", "users", "feature", "rule", "remainder", "style"]
MOST_ENTRIES, MOST_REFS = 4, 5
GENERAL = ("activity", "value")  # kinds of entry that are no reason to want one item in particular


@dataclass(slots=True)
class Entry:
    """One of a pick's reasons: all that the score owes to one subject, whichever sources saw it.

    `refs` are the items, `field=value`s or contacts that the text names; a crowd, demand or a rule has none. `facts`
    holds the figures that the text quotes.

    `kind` is one of:

    - `items`: items in the history, starting with those whose loss would hurt most. `families`: a history of over ten
      items, by category. `orders`, `before`: the asker's past with this very item.
    - `crowd`: people with a history like the asker's. `profile`: people with their attributes. `contacts`: their
      contacts. `member`: one member of a group.
    - `likeness`: what the item shares with the request. `demand`, `ratings`, `reviews`, `context`: what everyone took
      or said, and when.
    - `precedents`, `closest`: a partner's wins among the most similar deals, or its nearest win. `deals`, `record`: its
      deals like the request, and all. `newcomer`: a borrowed record. `form`, `certificates`: what it says of itself.
      `interest`, `connections`, `request`, `answer`: whether it wants the deal too.
    - `activity`, `value`: in a chance, how active the customer is and what a line is worth.
    - `rule`: a boost, a pin, congestion or diversity; `facts` says which. `other`: a source with no `topic`.
    - `remainder`: all else, with crowds too small to describe and items that may not be named. It comes last.

    A fact that luck could explain is no reason: a win rate within one standard error of the usual, or a group's rate
    under 1.2 times everyone's.
    """

    kind: str
    refs: tuple[str, ...]
    value: float
    text: str
    facts: Mapping[str, float | str]

    def to_dict(self) -> dict[str, Any]:
        """Its fields, for JSON."""
        return {
            "kind": self.kind,
            "refs": list(self.refs),
            "value": self.value,
            "text": self.text,
            "facts": dict(self.facts),
        }


@dataclass(slots=True)  # not frozen: a list makes hundreds, all its own, and freezing makes each five times as dear
class Reason(Tabular):
    """A share of a score. If it has parts, their values add up to its own.

    `ref` names the subject: a source, an item's id, `field=value`, or a rule. It never names a stranger. `facts` holds
    the figures that the text quotes; they stay outside the sums. So does a part of kind "style", which retells a pick
    in another way: it and its own parts have the value 0. `approximate` marks a reason that was found afterwards, and
    may differ from how its figure came about.

    By `kind`, it is the `total`; one `source`'s line; a `rule`'s line; a term due to an `item` of the history, to a
    group of `users` or to a `feature`; or the `remainder` of the terms not shown. For a request with needs, the total's
    `facts` hold `match` and `win_chance`; for a customer, `chance`, `chance_days` and `expected_value`.
    """

    kind: Kind
    ref: str | None
    value: float
    text: str
    parts: tuple["Reason", ...] = ()
    facts: Mapping[str, float | str] = field(default_factory=dict)
    approximate: bool = False

    @property
    def lines(self) -> tuple["Reason", ...]:
        """The parts that add up to the value."""
        return tuple(part for part in self.parts if part.kind != "style")

    @property
    def retelling(self) -> "Reason | None":
        """The part that the request's `style` added."""
        return next((part for part in self.parts if part.kind == "style"), None)

    def walk(self) -> Iterator["Reason"]:
        """This reason and all below it, parents first."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def to_dict(self) -> dict[str, Any]:
        """Its fields, for JSON; without `facts` if there are none, and without `approximate` if it is false."""
        body: dict[str, Any] = {"kind": self.kind, "ref": self.ref, "value": self.value, "text": self.text}
        if self.facts:
            body["facts"] = dict(self.facts)
        if self.approximate:
            body["approximate"] = True
        body["parts"] = [part.to_dict() for part in parts] if (parts := self.parts) else []  # most lines have none
        return body

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Several times as fast as the default, which counts when workers send lists back."""
        return Reason, (self.kind, self.ref, self.value, self.text, self.parts, self.facts, self.approximate)

    def __repr__(self) -> str:
        return reason_as_text(self)

    def _cells(self) -> Cells:
        """A row for each term, or for a line that has none. The values add up to this one's."""
        terms = [(line, term) for line in self.lines or [self] for term in line.lines or [line]]
        rows = [(line.ref, term.kind, term.ref, term.value, term.text) for line, term in terms]
        return Cells({"line": str, "kind": str, "ref": str, "value": float, "text": str}, rows)

    def _drawn(self) -> str:
        return reason_as_html(self)


@dataclass(slots=True, repr=False)
class Ledger(Reason):
    """A pick's whole score: by source in its parts, and by evidence in its reasons."""

    reasons: tuple[Entry, ...] = ()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Ledger, (*Reason.__reduce__(self)[1], self.reasons)


def _on_first_reading(name: str) -> Any:
    slot = getattr(Ledger, name)
    held = slot.__get__

    def read(reason: Reason) -> object:
        if type(value := held(reason)) is partial:
            slot.__set__(reason, value := value())
        return value

    return property(read, slot.__set__)


class Deferred(Reason):
    """A reason whose parts and facts may be given as a `partial`, which is called when they are first read."""

    __slots__ = ()
    parts, facts = _on_first_reading("parts"), _on_first_reading("facts")

    def __eq__(self, other: object) -> bool:
        return self.__reduce__() == other.__reduce__() if isinstance(other, Reason) else NotImplemented


class DeferredLedger(Ledger):
    __slots__ = ()
    parts, facts, reasons = _on_first_reading("parts"), _on_first_reading("facts"), _on_first_reading("reasons")
    __eq__ = Deferred.__eq__

    @property
    def retelling(self) -> Reason | None:
        """A style's part joins parts that have been read."""
        return None if type(vars(Reason)["parts"].__get__(self)) is partial else super().retelling


deferred: Callable[..., Reason] = Deferred
deferred_ledger: Callable[..., Reason] = DeferredLedger


def widest(reason: Reason) -> float:
    return max((abs(part.value) for part in reason.parts), default=0.0)


def marked(retold: Reason) -> str:
    """A sentence that only says there is nothing to tell needs no mark."""
    if not (retold.parts or retold.facts):
        return retold.text
    return f"{retold.text} ({'approximate' if retold.approximate else 'exact, but not what ranked it'})"


def size_of(part: Reason) -> float:
    """How long a bar a part of a retelling gets."""
    return float(part.facts.get("size", 0))


def retelling_rows(reason: Reason) -> list[tuple[str, str]]:
    """A bar and words for the style's sentence, and for each of its parts."""
    if not (retold := reason if reason.kind == "style" else reason.retelling):
        return []
    full = max((abs(size_of(part)) for part in retold.parts), default=0.0)
    return [(bar(0, 0), marked(retold)), *((bar(size_of(part), full), f"  {part.text}") for part in retold.parts)]


def reason_as_text(reason: Reason) -> str:
    retold = [f"{drawn}  {printable(words)}" for drawn, words in retelling_rows(reason)]
    if reason.kind == "style":  # its values are all 0, and say nothing
        return "\n".join([retold[0].lstrip(), *retold[1:]])
    full = widest(reason)

    def lines(node: Reason, depth: int) -> list[str]:
        drawn = bar(node.value, full) if depth == 1 else " " * 10
        line = f"{drawn} {node.value:+z6.2f}  {'  ' * (depth - 1)}{printable(node.text)}"
        return [line, *(below for part in node.parts for below in lines(part, depth + 1))]

    head = f"{printable(reason.text)}: {reason.value:.2f}"
    return "\n".join([head, *(line for part in reason.lines for line in lines(part, 1)), *retold])


def line_as_html(value: float, text: str, full: float) -> str:
    colour = "#2f7d5b" if value >= 0 else "#b4462f"
    return (
        '<span style="display:inline-block;width:6em"><span style="display:inline-block;height:.7em;'
        f'width:{min(abs(value) / full, 1):.0%};background:{colour}"></span></span> '
        f"<code>{value:+z.2f}</code> {escape(text)}"
    )


def reason_as_html(reason: Reason) -> str:
    full = widest(reason) or 1.0

    def draw(node: Reason) -> str:
        line = line_as_html(node.value, node.text, full)
        if not node.parts:
            return f'<div style="margin-left:2.2em">{line}</div>'
        parts = "".join(map(draw, node.parts))
        return f'<details style="margin-left:1.1em"><summary>{line}</summary>{parts}</details>'

    retold = "".join(
        f'<div style="margin-left:2.2em"><code style="white-space:pre">{drawn}</code> {escape(words)}</div>'
        for drawn, words in retelling_rows(reason)
    )
    if reason.kind == "style":
        return f"<div>{retold}</div>"
    parts = "".join(map(draw, reason.lines))
    return f"<div><b>{escape(reason.text)}</b> <code>{reason.value:.2f}</code>{parts}{retold}</div>"
