"""Wide & Deep (Cheng et al., 2016) and DIN (Zhou et al., 2018), from the relevance model's parts."""

from dataclasses import dataclass

import numpy as np

from whyrec.neural.inputs import Profiles, Recent
from whyrec.neural.layers import Params, finish_mlp, start_mlp
from whyrec.neural.networks import Deep, Linear
from whyrec.neural.settings import DeepSettings, DinSettings
from whyrec.neural.training import Array, Namespace


@dataclass(frozen=True)
class WideAndDeepNetwork(Deep[DeepSettings]):
    @property
    def _wide(self) -> Linear[DeepSettings]:
        return Linear(self.settings, self.encoder, self.titles)

    def start(self, dice: np.random.Generator) -> Params:
        return self._wide.start(dice) | super().start(dice)

    def logits(self, xp: Namespace, params: Params, profiles: Profiles, recent: Recent, items: Array) -> Array:
        deep = super().logits(xp, params, profiles, recent, items)
        return deep + self._wide.crossed(xp, params, profiles, recent, items)


@dataclass(frozen=True)
class DinNetwork(Deep[DinSettings]):
    def start(self, dice: np.random.Generator) -> Params:
        params = super().start(dice) | start_mlp(
            dice, "attention", 4 * self.settings.embedding, self.settings.attention
        )
        return params | {"attention.bias": np.ones(1, np.float32)}

    def summary(self, xp: Namespace, params: Params, own: Array, past: Array, strengths: Array) -> Array:
        """An MLP over [candidate, item, their difference, their product] weighs each item. The sum is not a mean."""
        (rows, length, size), count = past.shape, own.shape[1]
        of_own, of_past, of_difference, of_product = params["attention.0.weights"].reshape(4, size, -1)
        units = of_own.shape[1]
        # Its first layer is linear in the candidate, so no array need hold the four inputs for every pair.
        by_own = past.swapaxes(1, 2)[..., None] * of_product[:, None, :] + (of_own + of_difference)[:, None, :]
        first = (own @ by_own.reshape(rows, size, length * units)).reshape(rows, count, length, units)
        first = first + (past @ (of_past - of_difference))[:, None]
        weights = finish_mlp(xp, params, "attention", first, dice=True) + params["attention.bias"]
        return weights @ (past * strengths[..., None]) / max(self.settings.history, 1)

    def _finish(self, xp: Namespace, params: Params, first: Array) -> Array:
        return finish_mlp(xp, params, "top", first, dice=True)
