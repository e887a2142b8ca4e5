"""Items that the history predicts, by a linear item-to-item model (EASE; Steck, 2019)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints, Sparse, largest, only_entries, with_values
from whyrec.runtime.parallel import spans
from whyrec.sources.base import Choices, half_lives, is_sparse
from whyrec.sources.item_links import AgeingSettings, DenseHead, history_choices
from whyrec.sources.long_histories import MOST_ITEMS, MostItems, shortened


class BoughtTogetherSettings(AgeingSettings):
    ridge: float = Field(200, ge=0.01, description="The penalty on large links.")
    dropout: float = Field(0.5, ge=0, description="A further penalty, in step with an item's popularity.")
    damping: float = Field(0, ge=0, le=2, description="A user with n items counts n to minus this power.")
    neighbours: int = Field(60, ge=1, le=2000, description="How many items predict an item beyond the head.")
    head: int = Field(4000, ge=1, le=20_000, description="How many of the most taken items are solved jointly.")
    most_items: MostItems = MOST_ITEMS


@dataclass(frozen=True)
class BoughtTogether(DenseHead[BoughtTogetherSettings]):
    """Each item is regressed on all the others, so a link is what one item adds beyond the rest.

    That takes a dense matrix, which only the head of a large catalogue can have. Each other item is regressed on the
    few that predict it best.

    The score is the weighted sum of the history's links to the item. The head takes 4 × head² bytes.
    """

    name = "bought_together"
    Settings = BoughtTogetherSettings
    heading = "Goes with {yours}"
    heading_against = "Does not go with {yours}"
    default_weight = 1.0
    lasts = True

    @classmethod
    def choices(cls, data: Training) -> Choices:
        thin = is_sparse(data)  # then a rare item says most, and the head's regressions cannot hear it
        typical = 20 if thin else float(f"{4 * np.sqrt(len(data.corpus.users)):.1g}")
        ridges = [typical * factor for factor in (1 / 16, 1 / 4, 1, 4, 16)]
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 4, 1 / 2, 4])
        fixed = {"damping": 0.5, "dropout": 1.5 if thin else 0.5, "head": 1 if thin else 4000}
        untuned: Choices = {name: (value, []) for name, value in fixed.items()}
        return {**history_choices(data), "ridge": (typical, ridges), **ageing, **untuned}

    @classmethod
    def learn(cls, data: Training, settings: BoughtTogetherSettings) -> Self:
        likes = data.corpus.likes(settings.half_life_days)
        counts = np.diff(likes.indptr)
        likes = with_values(likes, likes.data * np.repeat(counts.clip(1) ** (-settings.damping / 2), counts))
        # Rescaled, so that neither ageing nor damping changes what a given ridge means.
        likes = with_values(likes, likes.data / np.sqrt(np.mean(likes.data**2)))
        sizes = likes.power(2).sum(axis=0)
        head = np.sort(largest(sizes, min(settings.head, int(np.count_nonzero(sizes)))))
        penalty = settings.ridge + settings.dropout * sizes
        head_links = _regress(likes[:, head], penalty[head])
        likes = shortened(likes, settings.most_items)
        return cls(
            data.corpus, settings, head, head_links, _tail_links(likes, head, sizes, penalty, settings.neighbours)
        )


def _regress(likes: Sparse, penalty: Floats) -> Floats:
    """B = I − P / diag(P), where P is the inverse of the penalised Gram matrix."""
    from scipy.linalg import lapack

    from whyrec.sources.gram import upper_gram

    gram = upper_gram(likes)
    # The floor keeps twin items from making the matrix singular in float32.
    gram[np.diag_indices_from(gram)] += np.maximum(penalty, 1e-3 * gram.diagonal())
    factor, _ = lapack.spotrf(gram.T, lower=True, overwrite_a=True)
    inverse: Floats = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
    for first, last in spans(len(inverse), 256):  # LAPACK fills one triangle
        inverse[first:last, :last] += np.triu(inverse[:last, first:last], 1 - first).T
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse


def _tail_links(likes: Sparse, head: Ints, sizes: Floats, penalty: Floats, count: int) -> Sparse:
    from whyrec.sources.local_ridge import local_ridge, sampled

    in_tail = np.isin(np.arange(likes.shape[1]), head, invert=True)[likes.indices]
    kept, share = sampled(np.diff(likes.indptr))
    overlap = likes[np.flatnonzero(kept)] / np.float32(share**0.5)
    return local_ridge(only_entries(likes, in_tail).T.tocsr(), likes, overlap, sizes, penalty, count)
