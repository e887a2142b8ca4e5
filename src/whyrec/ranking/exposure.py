"""The dial's method for every model: level the items, so that each can reach the askers whom it suits best."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from whyrec.arrays import Floats, Ints, largest
from whyrec.data.corpus import Corpus
from whyrec.ranking.blend import spread
from whyrec.ranking.dial import Moves
from whyrec.sources.base import Askers

DEVIATIONS = 4  # an item's reach, the score that its keenest askers give it, is this far above its mean
LIFT = 0.6  # of the gap in reach, at the dial's end; near 1, chance would fill the lists
DROP = 0.4  # less, since the items most shown earn most of the hits
CHANCE = 0.1  # of a move


@dataclass(frozen=True)
class Exposure:
    """By item, the move at the dial's end, in units of the asker's spread of scores."""

    for_users: Floats
    for_needs: Floats

    def moves(self, corpus: Corpus, askers: Askers, scores: Floats, setting: float) -> Moves:
        # In the asker's own units, so that the dial is as strong under any weights.
        units = (setting * spread(scores)).astype(np.float32)
        mean = units[:, None] * (self.for_needs if askers.needs else self.for_users)
        return Moves(mean, np.float32(CHANCE) * np.abs(mean))

    def wording(self, corpus: Corpus) -> tuple[str, str]:
        users = corpus.words.users
        return f"Moved down: already shown to many {users}", f"Moved up: shown to few {users}"


def levelling(offers: Iterable[tuple[Floats, Ints]], items: int) -> Floats:
    """By item, the move towards a common reach. An offer is one asker's scores, and the list that they led to."""
    count, sums, squares, shown = 0, np.zeros(items), np.zeros(items), np.zeros(items)
    for scores, listed in offers:
        if unit := spread(scores[None])[0]:
            standard = scores / unit
            count += 1
            sums += standard
            squares += standard * standard
            shown[listed] += 1
    if not shown.any():
        return np.zeros(items, np.float32)
    means = sums / count
    reach = means + DEVIATIONS * np.sqrt((squares / count - means**2).clip(0))
    shares = shown[shown > 0] / shown.sum()
    head = round(np.exp(-shares @ np.log(shares)))  # so many items, shown equally often, would be as varied
    gaps = reach[largest(reach, head)[-1]] - reach
    # An item moves only if the line that says why is true of it.
    often = shown >= shown[largest(shown, head)[-1]]
    return np.where(gaps > 0, LIFT * gaps * ~(often & (shown > 1)), DROP * gaps * often).round(4).astype(np.float32)
