"""What is bought in one basket with the items in the history."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field
from scipy.sparse import vstack

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Sparse, with_values
from whyrec.sources.base import Choices, half_lives, lacks_times
from whyrec.sources.item_links import AgeingSettings, Neighbours, history_choices, shrink_choices


class SameBasketSettings(AgeingSettings):
    neighbours: int = Field(100, ge=1, le=2000, description="Links kept for each item.")
    shrink: float = Field(2, ge=0, description="Added to the divisor, so that a single basket says little.")


def _weighed(data: Training, half_life_days: float) -> Sparse:
    taken, times = data.occasions.items, data.occasions.time
    if data.receipts:
        taken, times = vstack([taken, data.receipts.items], format="csr"), np.append(times, data.receipts.time)
    sizes = np.diff(taken.indptr)
    values = np.repeat(data.corpus.freshness(times, half_life_days) / np.sqrt(sizes), sizes)
    values *= taken.data
    values /= values.mean()
    return with_values(taken, np.sqrt(values, out=values))


@dataclass(frozen=True)
class SameBasket(Neighbours[SameBasketSettings]):
    """The cosine of two items over baskets, or over moments where there are no baskets.

    A basket of n items counts 1 / √n. Receipts with no customer count too, and a default fit has it only if there are
    some.
    """

    name = "same_basket"
    Settings = SameBasketSettings
    default_weight = 0.1
    heading = "Often taken at the same time as {yours}"
    heading_against = "Often taken at the same time as what {you} disliked"

    @classmethod
    def missing(cls, data: Training) -> str | None:
        has_baskets = any(own and (np.diff(own.items.indptr) > 1).any() for own in (data.occasions, data.receipts))
        return lacks_times(data) or (None if has_baskets else "baskets")

    @classmethod
    def suits(cls, data: Training) -> bool:
        """No other source can learn from the baskets of unknown customers."""
        return data.receipts is not None

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {**history_choices(data, 30), **half_lives(data, 1 / 2, [1 / 8, 1 / 2, 4]), **shrink_choices(data)}

    @classmethod
    def learn(cls, data: Training, settings: SameBasketSettings) -> Self:
        from whyrec.sources.strongest_links import strongest_links

        taken = _weighed(data, settings.half_life_days)
        norms = np.sqrt(taken.power(2).sum(axis=0))
        links = strongest_links(taken.T.tocsr(), taken, settings.neighbours, norms, norms, settings.shrink)
        return cls(data.corpus, settings, links)
