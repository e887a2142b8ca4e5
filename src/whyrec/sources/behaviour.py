"""How a partner answers requests to connect."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of, sparse
from whyrec.sources.base import SMALLEST_CROWD, Said, Source, Terms, by_item
from whyrec.sources.block import RequestBlock, Voice

OWN_ANSWER, THEIR_REQUEST = 0.5, 1.0  # in log-odds


class BehaviourSettings(Options):
    prior: float = Field(5, gt=0, description="Requests at the usual acceptance rate added to each partner's.")


@dataclass(frozen=True)
class Behaviour(Source[BehaviourSettings]):
    """A partner's log-odds of accepting, against the usual; and what passed between it and the asker.

    Each company that asked counts once, by the latest answer. A request never answered is not accepted.

    Its latest answer to the asker adds ±0.5, and a request of its own that awaits the asker's answer adds 1.
    """

    asked: Ints
    accepted: Ints
    answers: Sparse  # users × partners: 1 accepted, -1 declined
    suitors: Sparse  # partners × users who asked and await an answer

    name = "behaviour"
    topic = "connections"
    axes: ClassVar = {"answers": ["user", "item"], "suitors": ["item", "user"], **by_item("asked", "accepted")}
    Settings = BehaviourSettings
    heading = "Open to working together"
    heading_against = "Less open to working together"
    reads = "asker"
    scaling = "own"
    least_weight = 0.1  # or answers to requests would do nothing where past deals cannot show their worth
    per_person = ("answers", "suitors")
    tallies = ("asked", "accepted")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return None if len(data.connections.user) else "events of kind requested, accepted or declined"

    @classmethod
    def learn(cls, data: Training, settings: BehaviourSettings) -> Self:
        user, item, answer = data.connections.user, data.connections.item, data.connections.answer
        users, items, waiting = len(data.corpus.users), len(data.corpus.items), answer == 0
        return cls(
            data.corpus,
            settings,
            asked=np.bincount(item, minlength=items),
            accepted=np.bincount(item[answer > 0], minlength=items),
            answers=sparse(answer[~waiting], user[~waiting], item[~waiting], (users, items)),
            suitors=sparse(np.ones(waiting.sum()), item[waiting], user[waiting], (items, users)),
        )

    @cached_property
    def _usual(self) -> float:
        return float((self.accepted.sum() + 1) / (self.asked.sum() + 2))

    @cached_property
    def _openness(self) -> Floats:
        rate = (self.accepted + self.settings.prior * self._usual) / (self.asked + self.settings.prior)
        openness: Floats = np.log(rate / (1 - rate) * (1 - self._usual) / self._usual) * (self.asked > 0)
        return openness

    def _terms(self, user: int, block: RequestBlock) -> Floats:
        """Acceptance rate, answer to the asker, and request to the asker, × partners."""
        terms = np.zeros((3, len(self.asked)), np.float32)
        terms[0] = self._openness
        if user >= 0:
            partners, answers = row_of(self.answers, user)
            terms[1, partners] = OWN_ANSWER * answers
            if (own := self.corpus.as_item[user]) >= 0:
                suitors = self.corpus.as_item[np.setdiff1d(row_of(self.suitors, own)[0], block.erased)]
                terms[2, suitors[suitors >= 0]] = THEIR_REQUEST
        terms[1, list(block.answers)] = [OWN_ANSWER * answer for answer in block.answers.values()]
        return terms

    def score(self, block: RequestBlock) -> Floats:
        return np.array([self._terms(user, block).sum(axis=0) for user in block.users])

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        terms = self._terms(block.users[0], block)[:, items].T
        # What passed between the asker and the partner is the asker's own knowledge.
        return [
            Terms(
                "users",
                own,
                partial(self._say, block.voice, item, own),
                np.array([self.asked[item], *[SMALLEST_CROWD] * 2]),
            )
            for item, own in zip(items, terms, strict=True)
        ]

    def _say(self, voice: Voice, item: int, values: Floats, term: int) -> Said:
        if term == 1:
            return Said(
                "answer",
                f"They {'accepted' if values[1] > 0 else 'declined'} {voice.your} last request",
                topic="answer",
            )
        if term == 2:
            return Said("request", f"They have asked to connect with {voice.them}", topic="request")
        accepted, asked = int(self.accepted[item]), int(self.asked[item])
        text = f"Accepted {accepted:,} of the {self.corpus.words.count_users(asked)} that asked"
        facts = {"accepted": accepted, "users": asked, "usual": round(self._usual, 4)}
        return Said(None, f"{text}, where {self._usual:.0%} is usual", facts)
