"""What a network learns from: moments in users' histories, what came next, and sampled items that never did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.neural.inputs import Encoder, Profiles, Recent, in_order, window
from whyrec.runtime.arrays import Floats, Ints

MOST_TARGETS = 4  # of one moment; they and their negatives share the work on its history
TILT = 0.75  # negatives follow popularity to this power, or little but popularity would be learned


class Batch(NamedTuple):
    """One moment a row. The rest is rows × candidates."""

    profiles: Profiles
    recent: Recent
    items: Ints
    labels: Floats  # 1 if taken; 0 if disliked or sampled
    weights: Floats  # 0 for padding; average a loss as `(weights * losses).sum() / weights.sum()`
    offsets: Floats  # ln of how many times more often than an average item each is sampled


@dataclass(frozen=True)
class Examples:
    """A row is a moment. Its history holds only what came before its targets, so no answer is given away."""

    profiles: Profiles  # by user
    items: Ints  # the entries of all histories, by user and then by time
    strengths: Floats
    taken: Ints  # user × the size of the catalogue + item, sorted
    pool: Ints  # the items that can be negatives, the popular ones many times over
    offsets: Floats  # by item; see `Batch`
    item_count: int
    width: int  # of a history
    targets: int  # the most that a moment has
    negatives: int  # for each target
    moments: Ints  # rows × (user, its first entry, the end of the history, the first target, the end of the targets)

    def __len__(self) -> int:
        return len(self.moments)

    @property
    def weight(self) -> float:
        """Of a whole pass."""
        return float(np.abs(self.strengths).sum()) * (1 + self.negatives)

    def take(self, rows: Ints) -> "Examples":
        return replace(self, moments=self.moments[rows])

    def batches(self, size: int, dice: np.random.Generator, dropout: float = 0) -> Iterator[Batch]:
        """One pass in random order, with fresh negatives. The last batch is filled up, so all have one shape."""
        rows = np.resize(dice.permutation(len(self)), -(-len(self) // size) * size)
        for own in rows.reshape(-1, size):
            yield self._batch(own, dice, dropout)

    def _batch(self, rows: Ints, dice: np.random.Generator, dropout: float) -> Batch:
        user, start, end, first, last = self.moments[rows].T
        past = window(self.items, self.strengths, start, end, self.width)
        past = past._replace(strengths=past.strengths * (dice.random(past.items.shape) >= dropout))
        targets = window(self.items, self.strengths, first, last, self.targets)

        sampled = dice.choice(self.pool, (len(rows), self.targets * self.negatives))
        keys = user[:, None] * self.item_count + sampled
        untaken = self.taken.take(self.taken.searchsorted(keys), mode="clip") != keys
        weights = np.abs(targets.strengths)
        items = np.hstack((targets.items, sampled)).astype(np.int32)
        return Batch(
            self.profiles.take(user),
            past,
            items,
            np.hstack((targets.strengths > 0, np.zeros(sampled.shape))).astype(np.float32),
            np.hstack((weights, weights.repeat(self.negatives, axis=1) * untaken)).astype(np.float32),
            self.offsets[items],
        )


def examples_of(corpus: Corpus, history: int, negatives: int) -> Examples:
    """`history` is the most items that a moment looks back on."""
    past = corpus.histories
    order = in_order(past, past.first)
    order = order[past.strength[order] != 0]
    user, when = past.row[order].astype(np.int64), past.first[order]
    place = np.arange(len(order))
    start, stop = user.searchsorted(user), user.searchsorted(user, side="right")

    # What was taken at one go is not known when its neighbours are chosen, unless that leaves little to learn from.
    opens = (place == start) | (when != np.roll(when, 1))
    earlier = np.maximum.accumulate(place * opens)
    end = earlier if np.count_nonzero(earlier > start) >= np.count_nonzero(place > start) / 3 else place

    targets = int(np.clip(np.median(stop - start) // 12, 1, MOST_TARGETS))
    moments = np.column_stack((user, start, end, place, np.minimum(place + targets, stop)))
    copies = np.rint((corpus.taker_counts + 1.0) ** TILT).astype(int)
    return Examples(
        Encoder(corpus.users.attributes).everyone(),
        past.item[order],
        past.strength[order].astype(np.float32),
        np.sort(user * len(corpus.items) + past.item[order]),
        np.repeat(np.arange(len(copies)), copies * ~corpus.sensitive),
        np.log(copies / copies.mean()).astype(np.float32),
        len(corpus.items),
        min(history, int((stop - start).max())),
        targets,
        negatives,
        moments[(place - start) % targets == 0],
    )
