"""Items with the same audience as those in the history (item-based nearest neighbours)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import with_values
from whyrec.sources.base import Choices, half_lives
from whyrec.sources.item_links import AgeingSettings, Neighbours, history_choices, shrink_choices
from whyrec.sources.long_histories import MOST_ITEMS, MostItems, shortened


class SimilarItemsSettings(AgeingSettings):
    neighbours: int = Field(100, ge=1, le=2000, description="Links kept for each item.")
    shrink: float = Field(2, ge=0, description="Added to the divisor, or one shared user is a perfect match.")
    asymmetry: float = Field(0.5, ge=0, le=1, description="Under 0.5 favours common items, over it rare ones.")
    damping: float = Field(0.75, ge=0, le=2, description="A user with n items counts n to minus this power.")
    most_items: MostItems = MOST_ITEMS


@dataclass(frozen=True)
class SimilarItems(Neighbours[SimilarItemsSettings]):
    """The cosine of two items' audiences."""

    name = "similar_items"
    Settings = SimilarItemsSettings
    heading = "Shares its audience with {yours}"
    heading_against = "Shares its audience with what {you} disliked"
    opt_in = True  # `bought_together` learns the same links, and how far they overlap

    @classmethod
    def choices(cls, data: Training) -> Choices:
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 2, 4])
        return {**history_choices(data, 30), **ageing, **shrink_choices(data), "neighbours": (100, [25, 100, 400])}

    @classmethod
    def learn(cls, data: Training, settings: SimilarItemsSettings) -> Self:
        from whyrec.sources.strongest_links import strongest_links

        likes = shortened(data.corpus.likes(settings.half_life_days), settings.most_items)
        # Someone who takes everything says little about which items belong together.
        counts = np.diff(likes.indptr)
        values = np.repeat(counts.clip(1) ** -settings.damping, counts)
        np.sqrt(np.multiply(values, likes.data, out=values), out=values)
        values /= np.sqrt(np.mean(values**2))
        likes = with_values(likes, values)
        del values
        norms = np.sqrt(likes.power(2).sum(axis=0))
        links = strongest_links(
            likes.T.tocsr(),
            likes,
            settings.neighbours,
            norms ** (2 - 2 * settings.asymmetry),
            norms ** (2 * settings.asymmetry),
            settings.shrink,
        )
        return cls(data.corpus, settings, links)
