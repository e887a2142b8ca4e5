"""The trained DAE models, as a method of the diversity dial: r = p + w·q."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.neural import dae
from whyrec.neural.inputs import Encoder
from whyrec.neural.layers import sigmoid
from whyrec.ranking.dial import Moves
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.block import RequestBlock

NAME = "dae"
HOW_TO_TRAIN = "Fit again with --dae blend, which needs pip install 'whyrec[neural]'."


@dataclass(frozen=True)
class Dae:
    models: dae.Models
    against: str  # "blend", or the source whose scores they learned
    reach: int  # how many of a history's latest items they read
    unit: float  # the score that stands for a probability of 1

    def moves(self, corpus: Corpus, block: RequestBlock, scores: Floats, setting: float) -> Moves:
        size = np.float32(setting * self.unit)
        # The 0.5 in every mean changes no order, and would show even a favourite as moved up.
        return Moves(size * (self.means(corpus, block) - 0.5), size * self.spreads)

    def wording(self, corpus: Corpus) -> tuple[str, str]:
        said = "Moved down: the more obvious a pick, the further"
        return said, said  # no mean shift is upward

    def means(self, corpus: Corpus, block: RequestBlock) -> Floats:
        """Rows × items: μ, averaged over the models."""
        seen, columns = self.seen(corpus, block), self.reading(corpus)[1]
        total = np.zeros((len(block), len(corpus.items)), np.float32)
        for part, own in self.models.items():
            total += sigmoid(np, self.levels[part] + dae.lifts(np, part, own, seen, columns))
        means: Floats = 0.5 - total / len(self.models)
        return means

    @cached_property
    def spreads(self) -> Floats:
        """By item: the spread, averaged over the models."""
        spreads: Floats = np.mean([dae.levels(np, own)[1] for own in self.models.values()], axis=0)
        return spreads

    @cached_property
    def levels(self) -> dict[str, Floats]:
        return {part: dae.levels(np, own)[0] for part, own in self.models.items()}

    def seen(self, corpus: Corpus, block: RequestBlock) -> dae.Seen:
        width = min(self.reach, int(np.diff(block.histories.starts).max()))
        profiles = self.reading(corpus)[0].profiles(block.features, block.users)
        return dae.Seen(profiles, dae.past_of(block.histories, width))

    def reading(self, corpus: Corpus) -> tuple[Encoder, Ints]:
        """The encoder of the users' attributes, and where the bins of numbers lie. Made once."""
        if not self._reading:
            encoder = Encoder(corpus.users.attributes)
            self._reading.append((encoder, dae.bin_columns(encoder)))
        return self._reading[0]

    @cached_property
    def _reading(self) -> list[tuple[Encoder, Ints]]:
        return []
