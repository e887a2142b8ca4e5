"""The implicit library on the same purchases as a whyrec model."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares  # type: ignore[import-untyped]
from implicit.nearest_neighbours import CosineRecommender  # type: ignore[import-untyped]
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import whyrec
from benchmarks.implicit_als import FACTORS, SWEEPS

NEIGHBOURS = 100


class Peer:
    """It knows only the users and items that have purchases. Its ALS gets the model's confidences and ridge."""

    def __init__(self, model: whyrec.Model) -> None:
        corpus, settings = model.engine.corpus, model.settings["taste"]
        likes = corpus.likes(settings["half_life_days"], emphasis=1)
        users, items = np.flatnonzero(np.diff(likes.indptr)), np.unique(likes.indices)
        self.rows = {corpus.users.ids[user]: row for row, user in enumerate(users)}
        self.items, self.ridge = np.array(corpus.items.ids)[items], settings["ridge"]
        self.confidence = csr_matrix(likes[users][:, items])
        self.confidence.data = 1 + self.confidence.data * (settings["confidence"] / likes.data.mean())
        self.taken = self.confidence.sign()

    def fit_als(self) -> Any:
        with threadpool_limits(1, "blas"):  # implicit runs its own threads, and asks for this
            als = AlternatingLeastSquares(FACTORS, self.ridge, iterations=SWEEPS, random_state=0, use_gpu=False)
            als.fit(self.confidence, show_progress=False)
        return als

    def fit_neighbours(self) -> Any:
        neighbours = CosineRecommender(K=NEIGHBOURS)
        with warnings.catch_warnings(action="ignore"):  # it warns of a conversion that it makes itself
            neighbours.fit(self.taken, show_progress=False)
        return neighbours

    @cached_property
    def als(self) -> Any:
        return self.fit_als()

    def explained(self, user: str) -> list[Any]:
        """Its ten `explain` calls share the user's weights, which is their quickest form."""
        row, weights, reasons = self.rows[user], None, []
        for item in self.als.recommend(row, self.confidence[row], N=10)[0]:
            _, terms, weights = self.als.explain(row, self.confidence, item, user_weights=weights, N=3)
            reasons.append(terms)
        return reasons

    def everyone(self, fitted: Any) -> Any:
        """Users × 10 places among `items`."""
        return fitted.recommend(np.arange(len(self.rows)), self.taken, N=10)[0]

    def lists(self, fitted: Any) -> pl.DataFrame:
        places = self.everyone(fitted).ravel()
        table = pl.DataFrame({"user": np.repeat(list(self.rows), 10), "item": self.items[places]})
        return table.with_columns(rank=pl.int_range(pl.len()) % 10 + 1).filter(places >= 0)
