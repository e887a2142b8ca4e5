"""What a query returns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from html import escape
from math import fsum, inf
from typing import Any, overload

from whyrec.drawing import printable
from whyrec.reason import GENERAL, MOST_ENTRIES, Entry, Ledger, Reason, line_as_html, reason_as_html
from whyrec.tabular import Cells, Tabular, paragraphs

WORTH_A_LOOK = "New, worth a look"
QUOTED = 2  # entries in a pick's short reason


def one_sentence(texts: list[str]) -> str:
    return "; ".join(texts[:1] + [text[0].lower() + text[1:] for text in texts[1:]])


def reasons_of(why: Reason) -> tuple[Entry, ...]:
    """A ledger that was not made from sources, such as an opinion leader's, has its largest lines as its reasons."""
    if isinstance(why, Ledger):
        return why.reasons
    lines = sorted((line for line in why.lines if line.kind != "remainder"), key=lambda line: -abs(line.value))
    shown = sorted(lines[:MOST_ENTRIES], key=lambda line: -line.value)
    entries = [Entry(line.kind, (), line.value, line.text, line.facts) for line in shown]
    rest = why.value - fsum(entry.value for entry in entries)
    return (*entries, *[Entry("remainder", (), rest, "Smaller evidence", {})] * (len(shown) < len(why.lines)))


def has_bar(entry: Entry, why: Reason) -> bool:
    """By chance, the remainder holds the log of the usual chance, beside which no reason's bar would show."""
    return entry.kind != "remainder" or not any(line.kind == "rule" and line.ref == "base" for line in why.lines)


def pick_as_html(why: Reason) -> str:
    """The reasons as bars, with the ledger by source folded away below them."""
    drawn = [(entry, has_bar(entry, why)) for entry in reasons_of(why)]
    full = max((abs(entry.value) for entry, barred in drawn if barred), default=0.0) or 1.0
    lines = "".join(
        f"<div>{line_as_html(entry.value, entry.text, full if barred else inf)}</div>" for entry, barred in drawn
    )
    audit = f"<details><summary>By source</summary>{reason_as_html(why)}</details>" * bool(why.parts)
    return f"<div><b>{escape(why.text)}</b> <code>{why.value:.2f}</code>{lines}{audit}</div>"


class Explained(Tabular):
    """What any pick says of itself, from its ledger."""

    __slots__ = ()
    why: Reason

    @classmethod
    def __get_pydantic_json_schema__(cls, fields: Any, handler: Any) -> Any:
        """The JSON holds `reason` and `reasons` too, which are not fields."""
        described = handler.resolve_ref_schema(schema := handler(fields))
        entry = {
            "type": "object",
            "properties": {
                "kind": {"type": "string"},
                "refs": {"type": "array", "items": {"type": "string"}},
                "value": {"type": "number"},
                "text": {"type": "string"},
                "facts": {"type": "object"},
            },
        }
        described["properties"]["reason"] = {"type": "string", "description": "The leading reasons, in words."}
        described["properties"]["reasons"] = {
            "type": "array",
            "items": entry,
            "description": "They add up to the score.",
        }
        described["required"] = list(dict.fromkeys([*described["required"], "reason", "reasons"]))
        return schema

    @property
    def reasons(self) -> tuple[Entry, ...]:
        """At most four entries by evidence, and a remainder. They add up to the score."""
        return reasons_of(self.why)

    @property
    def reason(self) -> str:
        """The two leading reasons for the pick, or the style's sentence."""
        if (retold := self.why.retelling) and retold.parts:
            return retold.text
        speaking = [entry for entry in self.reasons if entry.value > 0 and entry.kind != "remainder"]
        speaking.sort(key=lambda entry: entry.kind in (*GENERAL, "demand", "record"))  # what is about this asker leads
        # A second entry about the history would only lengthen the list of its items.
        quoted = speaking[:1] + [entry for entry in speaking[1:] if entry.kind not in (speaking[0].kind, "value")]
        return ". ".join([entry.text.removesuffix(".") for entry in quoted[:QUOTED]])

    def _cells(self) -> Cells:
        rows = [(entry.kind, list(entry.refs), entry.value, entry.text) for entry in self.reasons]
        return Cells({"kind": str, "refs": list[str], "value": float, "text": str}, rows)

    def _drawn(self) -> str:
        return pick_as_html(self.why)

    def explanation(self) -> dict[str, Any]:
        """The keys that every pick's JSON ends in."""
        return {
            "reason": self.reason,
            "reasons": [entry.to_dict() for entry in self.reasons],
            "why": self.why.to_dict(),
        }

    @property
    def chance(self) -> float | None:
        """Of a purchase within `chance_days` of the data's end, from 0 to 1.

        It is None without a history, and for `similar_to`, needs and a sensitive item. Weights, rules and the dial
        leave it as it is. It comes from two logistic regressions, for new items and for reorders, each learned on 30 or
        more held-out purchases and corrected by a rising curve. Their lines are `base`, `activity`, `sales`, the
        sources that can score all users at once, `habit` for a reorder, and `levelling`, which is the correction.
        """
        return self._figure("chance")

    @property
    def chance_days(self) -> int | None:
        """The period of the `chance`."""
        return int(self.why.facts["chance_days"]) if "chance_days" in self.why.facts else None

    @property
    def expected_value(self) -> float | None:
        """The chance times the value of a typical line. None without a chance or a price."""
        return self._figure("expected_value")

    def _figure(self, name: str) -> float | None:
        return float(self.why.facts[name]) if name in self.why.facts else None


def cells_of(picks: Sequence[Explained], key: str = "item", **more: Any) -> Cells:
    """A row for each pick. A chance or an expected value is None where the model cannot say."""
    columns = {key: str, "title": str, "rank": int, "score": float, "reason": str}
    return Cells.of(picks, **columns, **more, chance=float, expected_value=float)


@dataclass(frozen=True, slots=True)
class Pick(Explained):
    """One item of a list. It holds its model until its ledger has been read."""

    item: str
    title: str
    rank: int
    score: float
    why: Reason

    def to_dict(self) -> dict[str, Any]:
        """As in the JSON of a list."""
        named = {"item": self.item, "title": self.title, "rank": self.rank, "score": self.score}
        return named | self.explanation()


@dataclass(frozen=True, slots=True)
class Action:
    """What one rule did to one request.

    Beside the stated rules there are `seen`, `disliked`, `hidden`, `dismissed`, `just_ordered`, `stock`, `sensitive`
    and `self`.
    """

    rule: str
    text: str
    count: int  # items removed, raised or lowered


@dataclass(frozen=True, repr=False)
class Result(Sequence[Pick], Tabular):
    """Picks, best first. `notes` say why a list is short or a fallback; `actions` what the rules did."""

    picks: tuple[Pick, ...]
    notes: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()
    understood: dict[str, Any] | None = None  # the fields of a query that its `text` was read as
    newcomers: tuple[Pick, ...] = ()  # new, worth a look: as good on paper as any pick, and not listed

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
        """The picks' ids."""
        return [pick.item for pick in self.picks]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: `picks`, `notes`, `actions`, and any `understood` and `newcomers`."""
        body: dict[str, Any] = {
            "picks": [pick.to_dict() for pick in self.picks],
            "notes": list(self.notes),
            "actions": [asdict(action) for action in self.actions],
        }
        if self.understood is not None:
            body["understood"] = self.understood
        if self.newcomers:
            body["newcomers"] = [pick.to_dict() for pick in self.newcomers]
        return body

    def __repr__(self) -> str:
        picks = [f"{pick.rank}. {pick.title} ({pick.score:.2f})  {pick.reason}" for pick in self.picks]
        picks += [f"{WORTH_A_LOOK}: {pick.title} ({pick.score:.2f})  {pick.reason}" for pick in self.newcomers]
        return "\n".join(map(printable, [*picks, *self.notes]))

    def _cells(self) -> Cells:
        return cells_of(self.picks)

    def _drawn(self) -> str:
        picks = "".join(f"<li>{pick_as_html(pick.why)}</li>" for pick in self.picks)
        new = "".join(f"<p>{WORTH_A_LOOK}:</p>{pick_as_html(pick.why)}" for pick in self.newcomers)
        return f"<ol>{picks}</ol>{new}" + paragraphs(self.notes)
