"""The dial's method for every model: an item pays for the exposure that it gets."""

from dataclasses import dataclass

import numpy as np

from whyrec.arrays import Floats
from whyrec.data.corpus import Corpus
from whyrec.ranking.dial import Moves
from whyrec.sources.base import Askers


@dataclass(frozen=True)
class Exposure:
    prices: Floats

    def moves(self, corpus: Corpus, askers: Askers, scores: Floats, setting: float) -> Moves:
        return Moves(-np.float32(setting) * self.prices, np.float32(0.05 * setting) * self.prices.max(keepdims=True))

    def wording(self, corpus: Corpus) -> tuple[str, str]:
        users = corpus.words.users
        return f"Moved down: already shown to many {users}", f"Moved up: shown to few {users}"
