"""A line of the ledger."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["total", "source", "item", "users", "feature", "rule", "remainder", "style"]


@dataclass(slots=True)  # not frozen: a list makes hundreds, all its own, and freezing makes each five times as dear
class Reason:
    """A share of a score. If it has parts, their values add up to its own.

    `ref` names the subject: a source, an item's id, `field=value`, or a rule. It never names a stranger.
    `facts` holds the figures that the text quotes; they stay outside the sums.
    So does a part of kind "style", which retells a pick in another way: it and its own parts have the value 0.
    `approximate` marks a reason that was found afterwards, and may differ from how its figure came about.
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
        body: dict[str, Any] = {"kind": self.kind, "ref": self.ref, "value": self.value, "text": self.text}
        if self.facts:
            body["facts"] = dict(self.facts)
        if self.approximate:
            body["approximate"] = True
        body["parts"] = [part.to_dict() for part in self.parts] if self.parts else []  # most lines have none
        return body

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Several times as fast as the default, which counts when workers send lists back."""
        return Reason, (self.kind, self.ref, self.value, self.text, self.parts, self.facts, self.approximate)

    def __repr__(self) -> str:
        from whyrec.drawing import reason_as_text

        return reason_as_text(self)

    def _repr_html_(self) -> str:
        from whyrec.drawing import reason_as_html

        return reason_as_html(self)
