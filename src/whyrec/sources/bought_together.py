"""Items that the history predicts, by a linear item-to-item model (EASE; Steck, 2019)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints, Sparse, largest, only_entries, sparse, with_values
from whyrec.runtime.parallel import spans
from whyrec.sources.base import Choices, half_lives
from whyrec.sources.item_links import AgeingSettings, DenseHead, history_choices
from whyrec.sources.long_histories import MOST_ITEMS, MostItems, shortened

TAIL_LINKS = 10


class BoughtTogetherSettings(AgeingSettings):
    ridge: float = Field(200, ge=0.01, description="The penalty on large links.")
    dropout: float = Field(0.5, ge=0, description="A further penalty, in step with an item's popularity.")
    head: int = Field(4000, ge=1, le=20_000, description="How many of the most taken items are solved jointly.")
    most_items: MostItems = MOST_ITEMS


@dataclass(frozen=True)
class BoughtTogether(DenseHead[BoughtTogetherSettings]):
    """Each item is regressed on all the others, so a link is what one item adds beyond the rest.

    That takes a dense matrix, which only the head of a large catalogue can have. Each tail item keeps its
    few best one-predictor regressions, averaged, in a sparse matrix.
    """

    name = "bought_together"
    Settings = BoughtTogetherSettings
    heading = "Goes with {yours}"
    heading_against = "Does not go with {yours}"
    default_weight = 1.0

    @classmethod
    def choices(cls, data: Training) -> Choices:
        typical = float(f"{4 * np.sqrt(len(data.corpus.users)):.1g}")
        ridges = [typical * factor for factor in (1 / 16, 1 / 4, 1, 4, 16)]
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 4, 1 / 2, 4])
        return {**history_choices(data), "ridge": (typical, ridges), **ageing}

    @classmethod
    def learn(cls, data: Training, settings: BoughtTogetherSettings) -> Self:
        likes = data.corpus.likes(settings.half_life_days)
        # Rescaled, so that ageing does not change what a given ridge means.
        likes = with_values(likes, likes.data / np.sqrt(np.mean(likes.data**2)))
        sizes = likes.power(2).sum(axis=0)
        head = np.sort(largest(sizes, min(settings.head, int(np.count_nonzero(sizes)))))
        penalty = settings.ridge + settings.dropout * sizes
        head_links = _regress(likes[:, head], penalty[head])
        likes = shortened(likes, settings.most_items)
        return cls(data.corpus, settings, head, head_links, _tail_links(likes, head, sizes + penalty))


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


def _tail_links(likes: Sparse, head: Ints, divisors: Floats) -> Sparse:
    from whyrec.sources.strongest_links import strongest_links

    size = likes.shape[1]
    in_tail = np.isin(np.arange(size), head, invert=True)[likes.indices]
    if not in_tail.any():
        return sparse(np.zeros(0), np.zeros(0), np.zeros(0), (size, size))
    tail = only_entries(likes, in_tail).T.tocsr()
    return strongest_links(tail, likes, TAIL_LINKS, np.full(size, TAIL_LINKS), divisors).T.tocsr()
