"""What is due again, from each customer's rhythm and the product's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whyrec.arrays import Floats, Ints
from whyrec.data.corpus import Training
from whyrec.data.histories import DAY
from whyrec.options import Options
from whyrec.sources.base import Askers, Said, Source, Terms, lacks_times


@dataclass(frozen=True)
class Reorder(Source[Options]):
    name = "reorder"
    heading = "Due to reorder"
    reads = "orders"
    default_weight = 1.0

    @classmethod
    def missing(cls, data: Training) -> str | None:
        past = data.corpus.histories
        again = past.held & (past.strength > 0) & (past.last // DAY > past.first // DAY)
        return lacks_times(data) or (None if again.any() else "items that someone took again on a later day")

    @classmethod
    def learn(cls, data: Training, settings: Options) -> Self:
        return cls(data.corpus, settings)

    def score(self, askers: Askers) -> Floats:
        past = askers.histories
        due = past.held & (past.strength > 0) & (past.last <= self.corpus.now)
        scores: Floats = past.matrix(past.times * due, len(self.corpus.items)).toarray()
        return scores

    def explain(self, asker: Askers, items: Ints) -> list[Terms]:
        scores = self.score(asker)[0]
        return [Terms("feature", scores[[at]], lambda _: Said(None, "Ordered before")) for at in items]
