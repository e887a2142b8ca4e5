"""What a query returns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from enum import IntEnum
from html import escape
from typing import Any, overload

from whyrec.drawing import printable
from whyrec.reason import Reason, reason_as_html

QUOTED = 2  # terms in a one-sentence reason


class Priority(IntEnum):
    """A line's claim to a place in the one-sentence reason."""

    FIRST = 0  # even if it lowers the score, and no general line follows it
    EVIDENCE = 1  # that of a plain `Reason`
    GENERAL = 2  # after the evidence
    LAST_RESORT = 3  # only if there is nothing else
    NEVER = 4


@dataclass(slots=True, repr=False)
class RankedLine(Reason):
    """A line whose claim differs from its value's. The JSON does not show it, and other lines pay nothing for it."""

    priority: Priority = Priority.EVIDENCE

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return RankedLine, (*Reason.__reduce__(self)[1], self.priority)


def one_sentence(texts: list[str]) -> str:
    return "; ".join(texts[:1] + [text[0].lower() + text[1:] for text in texts[1:]])


def _quotable(lines: Sequence[Reason]) -> list[Reason]:
    """In the order in which a sentence takes them."""
    ranked: tuple[list[Reason], ...] = ([], [], [], [], [])
    first, evidence, general, last_resort, _ = ranked
    for line in lines:
        claimed = ranked[line.priority] if type(line) is RankedLine else evidence
        if line.value > 0 or claimed is first:
            claimed.append(line)
    return first + evidence if first else evidence + general or last_resort


def lead_of(line: Reason) -> tuple[tuple[str, str | None], str] | None:
    """What a one-sentence reason would quote of a line: its subject, and the words."""
    # A line with figures of its own says more than any one of its terms.
    lead = line.parts[0] if line.parts and not line.facts else line
    subject = lead.ref or line.ref
    if lead.kind == "users" and lead.facts.keys() == {"users", "days"}:  # two sources may count the same crowd
        subject = f"{lead.facts['users']} in {float(lead.facts['days']):g} days"
    return None if lead.kind == "remainder" else ((lead.kind, subject), lead.text)


class Explained:
    """What any pick says of itself, from its ledger."""

    __slots__ = ()
    why: Reason

    @classmethod
    def __get_pydantic_json_schema__(cls, fields: Any, handler: Any) -> Any:
        """The JSON holds `reason` too, which is not a field."""
        described = handler.resolve_ref_schema(schema := handler(fields))
        described["properties"]["reason"] = {"type": "string", "description": "The ledger in one sentence."}
        described["required"] = list(dict.fromkeys([*described["required"], "reason"]))
        return schema

    @property
    def reason(self) -> str:
        """One sentence: the leading term of each of the two lines that add the most, or the style's."""
        if (retold := self.why.retelling) and retold.parts:
            return retold.text
        lines, is_dated = _quotable(self.why.parts), False
        leads: dict[tuple[str, str | None], str] = {}
        for line in lines:
            if lead := lead_of(line):
                leads.setdefault(*lead)
                if line.parts and "days_since" in line.parts[0].facts:
                    is_dated = True
                if len(leads) == QUOTED:
                    break
        if is_dated:  # the time since their last order says already that they had this very item
            leads.pop(("item", getattr(self, "item", None)), None)
        texts = list(leads.values()) or [line.text for line in lines[:1]]
        return one_sentence(texts)

    @property
    def chance(self) -> float | None:
        """Of a purchase within `chance_days`, from 0 to 1. None where the model cannot say."""
        return self._figure("chance")

    @property
    def chance_days(self) -> int | None:
        return int(self.why.facts["chance_days"]) if "chance_days" in self.why.facts else None

    @property
    def expected_value(self) -> float | None:
        """The chance times the value of a typical line. None without a chance or a price."""
        return self._figure("expected_value")

    def _figure(self, name: str) -> float | None:
        return float(self.why.facts[name]) if name in self.why.facts else None


@dataclass(frozen=True, slots=True)
class Pick(Explained):
    item: str
    title: str
    rank: int
    score: float
    why: Reason

    def to_dict(self) -> dict[str, Any]:
        named = {"item": self.item, "title": self.title, "rank": self.rank, "score": self.score}
        return named | {"reason": self.reason, "why": self.why.to_dict()}


@dataclass(frozen=True, slots=True)
class Action:
    """What one rule did to one request."""

    rule: str
    text: str
    count: int  # items removed, raised or lowered


@dataclass(frozen=True, repr=False)
class Result(Sequence[Pick]):
    """Picks, best first. `notes` say why a list is short or a fallback; `actions` what the rules did."""

    picks: tuple[Pick, ...]
    notes: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()

    @overload
    def __getitem__(self, index: int) -> Pick: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Pick]: ...
    def __getitem__(self, index: int | slice) -> Pick | Sequence[Pick]:
        return self.picks[index]

    def __iter__(self) -> Iterator[Pick]:
        return iter(self.picks)

    def __len__(self) -> int:
        return len(self.picks)

    @property
    def items(self) -> list[str]:
        return [pick.item for pick in self.picks]

    def to_dict(self) -> dict[str, Any]:
        return {
            "picks": [pick.to_dict() for pick in self.picks],
            "notes": list(self.notes),
            "actions": [asdict(action) for action in self.actions],
        }

    def __repr__(self) -> str:
        picks = [f"{pick.rank}. {pick.title} ({pick.score:.2f})  {pick.reason}" for pick in self.picks]
        return "\n".join(map(printable, [*picks, *self.notes]))

    def _repr_html_(self) -> str:
        picks = "".join(f"<li>{reason_as_html(pick.why)}</li>" for pick in self.picks)
        return f"<ol>{picks}</ol>" + "".join(f"<p>{escape(note)}</p>" for note in self.notes)
