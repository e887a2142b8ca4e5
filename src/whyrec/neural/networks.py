"""What a network is, and the linear and deep parts that the relevance model and its baselines share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from whyrec.neural.inputs import Encoder, Profiles, Recent
from whyrec.neural.layers import Params, dense, finish_mlp, normal, start_mlp, zeros
from whyrec.neural.settings import DeepSettings, TrainingSettings
from whyrec.neural.training import Array, Namespace

MOST_CROSSES = 2**20
MATCH = 4  # embeddings are small, and so their products are smaller
SPREAD = 0.05  # of the first embeddings
S = TypeVar("S", bound=TrainingSettings)
D = TypeVar("D", bound=DeepSettings)


@dataclass(frozen=True)
class Network(ABC, Generic[S]):
    settings: S
    encoder: Encoder
    titles: list[str]  # by item

    @abstractmethod
    def start(self, dice: np.random.Generator) -> Params: ...

    def prepare(self, xp: Namespace, params: Params) -> Params:
        """The parameters, with whatever follows from them alone: worked out once, for all requests."""
        return params

    @abstractmethod
    def logits(self, xp: Namespace, params: Params, profiles: Profiles, recent: Recent, items: Array) -> Array:
        """Rows × candidates, as `items` is. `params` have been through `prepare`."""


@dataclass(frozen=True)
class Linear(Network[S]):
    """A weight for each item, and for its cross with each feature and with each item of the history."""

    def start(self, dice: np.random.Generator) -> Params:
        count = len(self.titles)
        crosses = min((self.encoder.feature_count + count) * count, MOST_CROSSES)
        return {"base": zeros(1), "appeal": zeros(count), "crosses": zeros(crosses)}

    def logits(self, xp: Namespace, params: Params, profiles: Profiles, recent: Recent, items: Array) -> Array:
        return params["base"] + params["appeal"][items] + self.crossed(xp, params, profiles, recent, items)

    def crossed(self, xp: Namespace, params: Params, profiles: Profiles, recent: Recent, items: Array) -> Array:
        rows, strengths = len(items), recent.strengths
        inputs = (profiles.values.reshape(rows, -1), profiles.bins, recent.items + self.encoder.feature_count)
        shrunk = strengths / xp.sqrt(xp.maximum(xp.abs(strengths).sum(axis=1, keepdims=True), 1))
        amounts = xp.concatenate((profiles.shares.reshape(rows, -1), profiles.known, shrunk), axis=1)
        # Where there are too many crosses for the table, they wrap round it and share weights.
        firsts = xp.concatenate(inputs, axis=1).astype(np.uint32) * np.uint32(len(self.titles))
        places = (firsts[:, None, :] + items.astype(np.uint32)[:, :, None]) % np.uint32(len(params["crosses"]))
        return (params["crosses"][places] * amounts[:, None, :]).sum(axis=2)


@dataclass(frozen=True)
class Deep(Network[D]):
    """An MLP over the user's attributes, a summary of the history, and the item. The summary is a plain mean."""

    def start(self, dice: np.random.Generator) -> Params:
        size, count, encoder = self.settings.embedding, len(self.titles), self.encoder
        inputs = size * len(encoder.categorical) + 2 * len(encoder.continuous) + 2 * size
        return {
            "base": zeros(1),
            "appeal": zeros(count),
            "items": normal(dice, SPREAD, count, size),
            "features": normal(dice, SPREAD, encoder.feature_count, size),
            **start_mlp(dice, "top", inputs + self._item_size, self.settings.hidden),
        }

    @property
    def _item_size(self) -> int:
        return self.settings.embedding

    def prepare(self, xp: Namespace, params: Params) -> Params:
        return params | {"described": params["items"]}

    def summary(self, xp: Namespace, params: Params, own: Array, past: Array, strengths: Array) -> Array:
        """Rows × candidates × size, from the embeddings of the candidates and of the history."""
        return strengths[:, None, :] @ past / xp.maximum(xp.abs(strengths).sum(axis=1), 1)[:, None, None]

    def logits(self, xp: Namespace, params: Params, profiles: Profiles, recent: Recent, items: Array) -> Array:
        fields = (params["features"][profiles.values] * profiles.shares[..., None]).sum(axis=2)
        user = xp.concatenate((fields.reshape(len(items), -1), profiles.numbers, profiles.known), axis=1)
        own, past = params["items"][items], params["items"][recent.items]
        summary = xp.broadcast_to(self.summary(xp, params, own, past, recent.strengths), own.shape)
        # An MLP is slow to learn a product from its factors, so the product goes to it and to the logit.
        match = own * summary
        pair = xp.concatenate((params["described"][items], summary, match), axis=2)
        weights, split = params["top.0.weights"], user.shape[1]
        first = (user @ weights[:split])[:, None, :] + dense(pair, weights[split:])
        return params["base"] + params["appeal"][items] + MATCH * match.sum(axis=2) + self._finish(xp, params, first)

    def _finish(self, xp: Namespace, params: Params, first: Array) -> Array:
        return finish_mlp(xp, params, "top", first)
