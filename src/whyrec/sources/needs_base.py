"""The shared form of sources that answer a request's needs."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.deals import Record
from whyrec.corpus.needs import Need
from whyrec.corpus.reindex import Axes
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import Reads, S, Source
from whyrec.sources.block import RequestBlock


@dataclass(frozen=True)
class NeedSource(Source[S]):
    reads: ClassVar[Reads] = "needs"
    anonymity = "always"  # a guarded corpus has only anonymous deals
    axes: ClassVar[Mapping[str, Axes] | None] = {}

    @abstractmethod
    def score_need(self, need: Need) -> Floats:
        """By item."""

    def counts(self, need: Need) -> Record:
        """Plain tallies of the deals that precede the request."""
        return self.corpus.deals.record(need.visible, 0)

    def score(self, askers: RequestBlock) -> Floats:
        scores = np.zeros((len(askers), len(self.corpus.items)), np.float32)
        for row, need in enumerate(askers.needs):
            scores[row] = self.score_need(need)
        return scores


def lacks_deals(data: Training) -> str | None:
    return None if len(data.corpus.deals) else "deals"


def won_of(corpus: Corpus, won: float, pursued: float) -> str:
    if won == pursued and corpus.deals.win_rate == 1:  # a list of awards, which has no losers
        return f"Won {corpus.words.count_deals(round(won))}"
    return f"Won {round(won):,} of {corpus.words.count_deals(round(pursued))}"


def experience(corpus: Corpus, won: int, pursued: int) -> str:
    """For deals that speak for a partner by their number, where a poor rate of wins would seem to say the opposite."""
    if won < pursued * corpus.deals.win_rate / 2:
        return f"Competed for {corpus.words.count_deals(pursued)}"
    return won_of(corpus, won, pursued)
