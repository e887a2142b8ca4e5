"""Requests as sources read them, a block at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import Event
from whyrec.corpus.needs import Need
from whyrec.corpus.recent import Change
from whyrec.query import Offer
from whyrec.runtime.arrays import Ints, Mask, Sparse, stacked


class Voice(NamedTuple):
    """What a sentence calls the asker."""

    you: str
    You: str
    your: str
    Your: str
    them: str  # as an object


YOU, THEY = Voice("you", "You", "your", "Your", "you"), Voice("they", "They", "their", "Their", "them")
# Beside partners, who are "they" already.
THE_CUSTOMER = Voice("the customer", "The customer", "the customer's", "The customer's", "the customer")


@dataclass(slots=True)  # not frozen, which would triple the cost of making one
class RequestBlock:
    """Resolved requests, one a row. Sources read these, never a stored vector for the user."""

    users: Ints  # -1 for someone whom the model does not know
    histories: Histories
    features: Sparse  # rows × the users' features
    erased: Ints  # users whose data may not be used
    about_item: bool = False  # the history is one item, and the question is what resembles it
    in_the_past: bool = False  # the request's as-of date comes before the end of the data
    needs: tuple[Need, ...] = ()  # one a row if these are requests, else none
    user_id: str | None = None  # of a single asker, even one whom only the overlay knows
    buyer: str = ""  # what the request calls an asker whom the model does not know
    stated_attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as that asker put them
    hidden: Ints = field(default_factory=lambda: np.zeros(0, int))  # items hidden since the fit
    answers: Mapping[int, int] = field(default_factory=dict)  # by partner, to a single asker since the fit: 1 or -1
    changes: Mapping[int, Change] = field(default_factory=dict)  # by item, to a single asker's orders since the fit
    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by id, everyone's events since the fit
    context: "Sparse | None" = None  # rows × the features of `Corpus.contexts`, if a context is stated
    offer: Offer = "new"  # whether items new to them are wanted, those that they have, or both
    voice: Voice = YOU
    planned: Mapping[int, int] = field(default_factory=dict)  # by item of the history, its step in a plan
    begun: dict[object, Any] = field(default_factory=dict, init=False, compare=False)  # see `Source.begin`
    parts: tuple["RequestBlock", ...] = field(default=(), init=False, compare=False)

    def __len__(self) -> int:
        return len(self.users)

    @staticmethod
    def joined(parts: Sequence["RequestBlock"]) -> "RequestBlock":
        """Blocks of one, which state no needs and differ only in who asks."""
        if len(parts) == 1:
            return parts[0]
        first, users = parts[0], np.concatenate([part.users for part in parts])
        histories, features = Histories.joined([part.histories for part in parts]), [part.features for part in parts]
        context = None if first.context is None else stacked([first.context] * len(parts))
        block = replace(first, users=users, histories=histories, features=stacked(features), context=context)
        block.parts = tuple(parts)
        return block

    def each(self) -> tuple["RequestBlock", ...]:
        """The blocks that this was joined from, which alone know their own askers' ids, answers and changes."""
        return self.parts or (self,)

    def others(self, corpus: Corpus) -> Mask:
        """By user, whether they may count as evidence for these askers: neither one of them, nor erased."""
        counted = np.ones(len(corpus.users), bool)
        counted[self.erased] = counted[self.users[self.users >= 0]] = False
        return counted

    def lacking(self) -> dict[str, bool]:
        """By what a source reads, whether these askers give it nothing to go on."""
        lacking = {
            "nothing": self.about_item,
            "attributes": not self.features.nnz,
            "history": not np.count_nonzero(self.histories.strength),
            "asker": self.about_item,
            "needs": not self.needs,
            "request": self.about_item,
            "context": self.context is None,
            "orders": self.offer != "reorders" or bool(self.needs),
        }
        if self.in_the_past:  # only deals can be wound back; what was learned from events knows the future
            lacking |= dict.fromkeys(("nothing", "attributes", "history", "asker", "context"), True)
        return lacking

    def take(self, rows: Ints) -> "RequestBlock":
        return replace(
            self,
            users=self.users[rows],
            histories=self.histories.take(rows),
            features=self.features[rows],
            context=None if self.context is None else self.context[rows],
            needs=tuple(self.needs[row] for row in rows) if self.needs else (),
        )
