"""The dial's method for every model: level the items, so that each can reach the askers whom it suits best."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.ranking.dial import Moves
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.runtime.linear import root_mean_squares
from whyrec.sources.block import RequestBlock

DEVIATIONS = 4  # an item's reach, the score that its keenest askers give it, is this far above its mean
LIFT = 0.6  # of the gap in reach, at the dial's end; near 1, chance would fill the lists
DROP = 0.3  # less, since the items most shown earn most of the hits
CHANCE = 0.1  # of a move
LEAST_REACH = 1e-3


@dataclass(frozen=True)
class Exposure:
    """What `levelling` gives, for each kind of asker."""

    for_users: Floats
    for_needs: Floats

    def moves(self, corpus: Corpus, block: RequestBlock, scores: Floats, setting: float) -> Moves:
        reach, lift, drop = self.for_needs if block.needs else self.for_users
        scores = scores.astype(np.float32, copy=False)
        units = root_mean_squares(scores)[:, None]  # the asker's own, so that the dial is as strong under any weights
        # Only an asker who is keen on an item gives it the whole lift, so weak evidence stays weak.
        mean = np.float32(setting) * (lift * (scores / reach).clip(0, units) - drop * units)
        return Moves(mean, np.float32(CHANCE) * np.abs(mean))

    def wording(self, corpus: Corpus) -> tuple[str, str]:
        users = corpus.words.users
        return f"Moved down: already shown to many {users}", f"Moved up: shown to few {users}"


def levelling(offers: Iterable[tuple[Floats, Ints]], items: int) -> Floats:
    """Three rows by item: its reach, and the lift or the drop towards a common reach at the dial's end.

    An offer is one asker's scores, and the list that they led to. The unit is each asker's rms of scores.
    """
    count, sums, squares, shown = 0, np.zeros(items), np.zeros(items), np.zeros(items)
    for scores, listed in offers:
        if unit := root_mean_squares(scores[None].astype(np.float32))[0]:
            standard = scores / unit
            count += 1
            sums += standard
            squares += standard * standard
            shown[listed] += 1
    if not shown.any():
        return np.array([np.ones(items), shown, shown], np.float32)
    means = sums / count
    reach = means + DEVIATIONS * np.sqrt((squares / count - means**2).clip(0))
    shares = shown[shown > 0] / shown.sum()
    head = round(np.exp(-shares @ np.log(shares)))  # so many items, shown equally often, would be as varied
    gaps = reach[largest(reach, head)[-1]] - reach
    # An item moves only if the line that says why is true of it.
    often = shown >= shown[largest(shown, head)[-1]]
    lift, drop = LIFT * gaps.clip(0) * ~(often & (shown > 1)), DROP * (-gaps).clip(0) * often
    return np.array([reach.clip(LEAST_REACH), lift, drop]).round(4).astype(np.float32)
