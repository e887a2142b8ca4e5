"""A model that was not made by whyrec: item factors, or a function that trains them."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from whyrec.corpus.entities import Entities
from whyrec.errors import ConfigError
from whyrec.runtime.arrays import Floats, Sparse

MOST_FACTORS = 1024
_FORMS = "an array of items × factors, a fitted model of implicit or LightFM, or a pair of biases and vectors"


@dataclass(frozen=True)
class Vectors:
    values: Floats  # items × factors
    # What an ALS model was trained with. With these, a history gets the very vector that the model would give it.
    ridge: float | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class OwnModel:
    """Either `train`, or `trained` with an id for each row."""

    train: Callable[..., object] | None = None
    trained: Vectors | None = None
    ids: Sequence[str] = ()
    is_withheld: bool = False

    def for_a_part(self) -> "OwnModel":
        """Trained factors may have seen the rest of the data, so nothing that is tested on the rest may read them."""
        return replace(self, is_withheld=self.trained is not None)

    @staticmethod
    def of(given: object, ids: Sequence[str] | None) -> "OwnModel":
        if callable(given):
            return OwnModel(train=given)
        trained = vectors_in(given, "`factors` is")
        if ids is None:
            raise ConfigError("Nothing says which item each row of `factors` is. Give their ids as `item_ids`.")
        if len(ids) != len(trained.values):
            raise ConfigError(
                f"`factors` has {len(trained.values):,} rows, and there are {len(ids):,} `item_ids`. "
                "Give the items' factors, not the users', with one row for each id."
            )
        return OwnModel(trained=trained, ids=ids)

    def vectors(self, likes: Sparse, users: Entities, items: Entities) -> Vectors:
        """A row for each item of the catalogue. One that the factors lack gets zeros: no evidence."""
        if self.trained is None:
            return self._train(likes, users, items)
        rows = {item: row for row, id_ in enumerate(self.ids) if (item := items.find(id_)) is not None}
        values = np.zeros((len(items), self.trained.values.shape[1]), np.float32)
        values[list(rows)] = self.trained.values[list(rows.values())]
        return Vectors(values, self.trained.ridge, self.trained.confidence)

    def _train(self, likes: Sparse, users: Entities, items: Entities) -> Vectors:
        assert self.train is not None
        matrix = csr_matrix(likes, dtype=np.float32)  # implicit does not take the newer csr_array
        wanted = inspect.signature(self.train).parameters
        ids = {name: list(side.ids) for name, side in (("user_ids", users), ("item_ids", items)) if name in wanted}
        vectors = vectors_in(self.train(matrix, **ids), "The function in `factors` returned")
        if len(vectors.values) != len(items):
            raise ConfigError(
                f"The function in `factors` returned {len(vectors.values):,} rows for a matrix of {len(users):,} users "
                f"× {len(items):,} items. Return the items' factors, a row for each column of that matrix."
            )
        return vectors


def vectors_in(given: Any, subject: str) -> Vectors:
    """Only the items' side is taken, so nothing of any user enters a model."""
    ridge = confidence = None
    if hasattr(given, "columns"):  # a column of ids would pass for a factor, and an index would be lost
        raise ConfigError(f"{subject} a frame. Give an array of its factors alone, without the ids.")
    if hasattr(given, "item_factors") or hasattr(given, "item_embeddings"):
        if getattr(given, "item_factors", None) is None and getattr(given, "item_embeddings", None) is None:
            raise ConfigError(f"{subject} a model that is not fitted. Give a function that fits one and returns it.")
        if hasattr(given, "alpha"):
            ridge, confidence = float(given.regularization), max(float(given.alpha) - 1, 0)
        given = given.item_factors if hasattr(given, "item_factors") else given.get_item_representations()
    try:
        values = np.array(np.column_stack(given) if isinstance(given, tuple) else given, np.float32, order="C")
    except (TypeError, ValueError):
        values = np.zeros(0, np.float32)
    if values.ndim != 2 or not values.size:
        raise ConfigError(f"{subject} a {type(given).__name__} that holds no table of factors. Give {_FORMS}.")
    if values.shape[1] > MOST_FACTORS:
        raise ConfigError(f"{subject} {values.shape[1]:,} columns wide. Give a row an item, of up to {MOST_FACTORS:,}.")
    if not np.isfinite(values).all() or not values.any():
        raise ConfigError(f"{subject} all zeros, or has NaN or infinity. Train it again, with other settings.")
    return Vectors(values, ridge, confidence)
