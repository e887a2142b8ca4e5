"""What people take soon after the items that this user took last."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.bulk import strays
from whyrec.corpus.corpus import Training
from whyrec.corpus.runs import opens_run, paired
from whyrec.corpus.user_blocks import user_spans
from whyrec.runtime.arrays import Floats, Sparse, only_entries, row_numbers, sparse, with_values
from whyrec.runtime.memo import Memo
from whyrec.runtime.parallel import run_all
from whyrec.sources.base import SMALLEST_CROWD, Choices, Link, half_lives, lacks_times
from whyrec.sources.item_links import AgeingSettings, Neighbours, history_choices, shrink_choices

DROPOUT = 2  # a further penalty, in step with how often an item is taken
RARITY = 0.3  # the power by which a link to a common item shrinks; demand has sources of its own


class ComesNextSettings(AgeingSettings):
    reach: int = Field(3, ge=1, le=100, description="How many later occasions count as following.")
    neighbours: int = Field(60, ge=1, le=2000, description="How many items predict each item.")
    shrink: float = Field(2, ge=0, description="The penalty on large links, so that a single sighting says little.")


def _came_back(data: Training) -> bool:
    user, time = data.occasions.user, data.occasions.time
    return bool(np.count_nonzero((user[1:] == user[:-1]) & (time[1:] > time[:-1])) > strays(len(user)))


def _shares(data: Training, half_life_days: float) -> tuple[Sparse, Sparse]:
    """Occasions × items, twice: all that was taken; and only what was new to its user, aged."""
    occasions, taken = data.occasions, data.occasions.items
    shares, aged = np.empty(taken.nnz, np.float32), np.zeros(taken.nnz, np.float32)

    def fill(span: tuple[int, int]) -> None:
        starts, own = taken.indptr[span[0] : span[1] + 1], slice(*taken.indptr[list(span)])
        occasion = row_numbers(starts)
        # In a large basket, each item has only a small part in what follows.
        shares[own] = taken.data[own] / np.sqrt(np.diff(starts))[occasion]
        pairs = paired(occasions.user[slice(*span)][occasion], taken.indices[own])
        order = pairs.argsort()
        first = np.minimum.reduceat(order, np.flatnonzero(opens_run(pairs[order])))
        fresh = data.corpus.freshness(occasions.time[slice(*span)], half_life_days)
        aged[own][first] = shares[own][first] * fresh[occasion[first]]

    run_all(fill, user_spans(occasions.user))
    return with_values(taken, shares), only_entries(with_values(taken, aged), aged > 0)


def _design(data: Training, taken: Sparse, closeness: Floats) -> tuple[Sparse, Floats]:
    """For a sample of the occasions, what came before; and by item, the least that its squares add up to in all."""
    from whyrec.sources.local_ridge import sampled

    user, time, count = data.occasions.user, data.occasions.time, taken.shape[0]
    kept, share = sampled(np.diff(taken.indptr) * len(closeness))
    reached, steps = np.zeros(count, np.float32), sparse(np.zeros(0), np.zeros(0), np.zeros(0), (count, count))
    for back, value in enumerate(closeness[: count - 1].tolist(), 1):
        follows = (user[back:] == user[:-back]) & (time[back:] > time[:-back])
        reached[:-back] += follows * np.float32(value**2)
        earlier = np.flatnonzero(follows & kept[back:])
        steps = steps + sparse(np.full(len(earlier), value / share**0.5), earlier + back, earlier, steps.shape)
    return steps[np.flatnonzero(kept)] @ taken, reached @ taken.power(2)


@dataclass(frozen=True)
class ComesNext(Neighbours[ComesNextSettings]):
    """A ridge regression of what is first taken on an occasion, on what its user took on the few before it.

    A link is divided by (the item's takers + 1)^0.3. It needs times, and users who came back.
    """

    name = "comes_next"
    Settings = ComesNextSettings
    heading = "Often comes after {yours}"
    heading_against = "Often comes after what {you} disliked"
    lasts = True

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_times(data) or (None if _came_back(data) else "users who came back")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        # Single ratings follow each other far more closely than baskets do.
        reach = 10 if data.occasions.items.nnz < 3 * len(data.occasions.user) else 3
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 2, 4])
        return {**history_choices(data, 10), **ageing, **shrink_choices(data), "reach": (reach, [1, 3, 10, 30])}

    @classmethod
    def learn(cls, data: Training, settings: ComesNextSettings) -> Self:
        from whyrec.sources.local_ridge import local_ridge
        from whyrec.sources.strongest_links import Steps

        taken, new = _shares(data, settings.half_life_days)
        new = new.T.tocsr()  # under the same name, which frees the original
        closeness = (np.arange(1, settings.reach + 1) ** -0.5).astype(np.float32)
        overlap, squares = _design(data, taken, closeness)
        steps = Steps(data.occasions.user, data.occasions.time, closeness)
        penalty = settings.shrink + DROPOUT * squares
        links = local_ridge(new, taken, overlap, squares, penalty, settings.neighbours, steps)
        commonness = (new.sum(axis=1) + 1) ** RARITY
        return cls(data.corpus, settings, with_values(links, links.data / commonness[links.indices]))

    def connection(self, own: int, item: int, it: str) -> Link | None:
        words, after = self.corpus.words, self._took_later[own, item]
        if after < SMALLEST_CROWD:
            return None
        return f"{words.count_users(after)} who {words.took} {it} later {words.took} this", {"users": after}

    @cached_property
    def _took_later(self) -> Memo[tuple[int, int], int]:
        """The pairs that are slowest to count, those of two bestsellers, also come up most."""
        return Memo(lambda pair: self.corpus.quoted.crowds.later(*pair))
