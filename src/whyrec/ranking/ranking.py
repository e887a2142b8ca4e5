"""The engine's working for one request, which lists, notes and questions all read."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whyrec.query import EVERY
from whyrec.ranking.combine import Line
from whyrec.ranking.policy import Adjustment, Policy, Removal
from whyrec.ranking.resolve import Request
from whyrec.runtime.arrays import Floats, Ints, Mask


@dataclass(slots=True)
class Ranking:
    """The scores of one request's candidates, and the list that follows from the rules.

    Lines, scores and support are by candidate; adjustments and removals by item. `Engine.rank` makes every item a
    candidate, so that the two agree.
    """

    request: Request
    policy: Policy
    candidates: Ints  # items, in order
    lines: list[Line]
    adjustments: list[Adjustment]
    scores: Floats
    supported: Mask  # some evidence or rule speaks for the item
    removals: list[Removal]
    listed: Ints  # items

    @property
    def by_chance(self) -> bool:
        """Whether the scores are logs of chances or of expected values."""
        return bool(self.policy.forecast)

    @property
    def notes(self) -> tuple[str, ...]:
        return *self.general_notes, *self._about_length()

    @property
    def general_notes(self) -> tuple[str, ...]:
        """What the request, the rules and the sources had to remark; all but why the list is short."""
        return *dict.fromkeys(self.policy.notes), *self._about_pins()

    def scores_of(self, items: Ints) -> Floats:
        scores: Floats = self.scores[self.candidates.searchsorted(items)]
        return scores

    def removal_of(self, item: int) -> Removal | None:
        return next((removal for removal in self.removals if removal.items[item]), None)

    def _about_pins(self) -> Iterator[str]:
        items = self.policy.corpus.items
        for item in dict.fromkeys(self.policy.pins):
            if removal := self.removal_of(item):
                # A standing rule may pin it, and then the asker has not named it.
                unnamed = item in items.unspoken and not self.request.query.sensitive
                title = "An item" if unnamed else items.title(item)
                yield f"{title} is pinned, but the list leaves out {removal.text}."

    def _about_length(self) -> Iterator[str]:
        query = self.request.query
        if len(self.listed) >= query.k or (query.k == EVERY and len(self.listed)):
            return
        low = [removal.items for removal in self.removals if removal.rule == "min_score"]
        if query.k == EVERY and low and (others := self.scores[low[0] & self.supported]).size:
            yield f"No item scores {query.min_score:g} or more. The best scores {others.max():g}."
            return
        left, causes = np.ones(len(self.policy.corpus.items), bool), []
        for removal in self.removals:
            if count := np.count_nonzero(left & removal.items):
                causes.append(f"{removal.text} ({count:,})")
            left &= ~removal.items
        if count := np.count_nonzero(left[self.candidates] & ~self.supported):
            causes.append(f"items with no evidence in their favour ({count:,})")
        start = (
            "The list is empty"
            if query.k == EVERY
            else f"The list has {len(self.listed):,} of the {query.k:,} asked for"
        )
        yield f"{start}, from a catalogue of {len(left):,}." + f" Left out: {'; '.join(causes)}." * bool(causes)
