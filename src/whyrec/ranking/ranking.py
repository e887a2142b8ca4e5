"""The engine's working for one request, which lists, notes and questions all read."""

from dataclasses import dataclass

from whyrec.ranking.ledger import Line
from whyrec.ranking.policy import Adjustment, Removal
from whyrec.ranking.resolve import Request
from whyrec.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Ranking:
    """Every item's score for one request, and the list that follows from the rules."""

    request: Request
    lines: list[Line]
    adjustments: list[Adjustment]
    scores: Floats
    supported: Mask  # some evidence or rule speaks for the item
    removals: list[Removal]
    listed: Ints
    notes: list[str]

    @property
    def by_chance(self) -> bool:
        """Whether the scores are logs of chances or of expected values."""
        return any(adjustment.rule == "base" for adjustment in self.adjustments)

    def removal_of(self, item: int) -> Removal | None:
        return next((removal for removal in self.removals if removal.items[item]), None)
