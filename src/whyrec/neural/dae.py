"""The DAE models: each sees one kind of input, and learns how much of a scorer's probability that accounts for.

Yang et al., "On the Diversity and Explainability of Recommender Systems", CIKM 2021. Written for NumPy and JAX alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.neural.dae_settings import DaeSettings, Part
from whyrec.neural.examples import Batch
from whyrec.neural.inputs import Encoder, Profiles, in_order, window
from whyrec.neural.layers import Params, normal, sigmoid, zeros
from whyrec.neural.training import Array, Namespace, SideLoss
from whyrec.runtime.arrays import Floats, Ints

Models = dict[str, Params]  # by part

LEAST_SPREAD = 1e-3
SMALL_EMBEDDING = 8  # for all but the history model, which has a whole catalogue of inputs to tell apart
_PRODUCT_BEATS_GATHER = 32  # up to this many items for each candidate


class Past(NamedTuple):
    """Rows × the latest entries of a history. Padding has a strength of 0."""

    items: Ints
    strengths: Floats
    traits: Floats  # × 2: the logarithms of how many items are newer, and of the intensity


class Seen(NamedTuple):
    """What the models see of some askers."""

    profiles: Profiles
    past: Past

    def take(self, rows: Ints) -> "Seen":
        return Seen(self.profiles.take(rows), Past(*(part[rows] for part in self.past)))


def latest_entries(histories: Histories, width: int) -> tuple[Ints, Floats]:
    """Rows × width: entries of the histories, the latest first, and their strengths."""
    order = in_order(histories, histories.last)
    return window(order, histories.strength[order], histories.starts[:-1], histories.starts[1:], width)


def past_of(histories: Histories, width: int) -> Past:
    entries, strengths = latest_entries(histories, width)
    if not len(histories.item):
        return Past(entries, strengths, zeros(*entries.shape, 2))
    traits = np.stack((np.log1p(histories.later[entries]), np.log(histories.intensity[entries].clip(0.01))), axis=2)
    return Past(histories.item[entries], strengths.astype(np.float32), traits.astype(np.float32))


def start(parts: Sequence[Part], encoder: Encoder, items: int, size: int, seed: int) -> Models:
    """What the inputs add starts at 0, so an input that training never meets is never a reason."""
    dice, small = np.random.default_rng(seed), min(size, SMALL_EMBEDDING)
    bins = sum(len(encoder.attributes.span(field)) for field in encoder.continuous)
    own: dict[str, Params] = {
        "hot": {},
        "features": {"input": zeros(encoder.feature_count, small), "dense": zeros(small) + 1},
        "history": {"input": zeros(items, size), "dense": zeros(size) + 1, "traits": zeros(2)},
        "continuous": {"alpha": zeros(items, bins)},
    }
    models = {}
    for part in parts:
        width = size if part == "history" else small
        # Column 0 of the head gives the item's own level, and column 1 its spread.
        head = {"head": normal(dice, 0.1, width, 2), "bias": np.array([-1, -1.5], np.float32)}
        models[str(part)] = {"item": normal(dice, 0.1, items, width), **head, **own[part]}
    return models


def bin_columns(encoder: Encoder) -> Ints:
    """By feature, its column of `alpha`, which leaves out all but the bins of numbers."""
    is_bin = np.zeros(encoder.feature_count, bool)
    for field in encoder.continuous:
        is_bin[encoder.attributes.span(field)] = True
    columns: Ints = (is_bin.cumsum() - 1).clip(0)
    return columns


def inputs(xp: Namespace, part: str, own: Params, seen: Seen) -> tuple[Array, Array]:
    """Rows × inputs: the features or items that a model reads, and the share that each has in its mean."""
    profiles, past = seen
    if part == "history":
        weights = past.strengths * xp.exp(past.traits @ own["traits"])
        return past.items, weights / xp.maximum(xp.abs(weights).sum(axis=1, keepdims=True), 1e-9)
    if part == "features":
        rows, fields, _ = profiles.values.shape
        return profiles.values.reshape(rows, -1), profiles.shares.reshape(rows, -1) / fields
    return profiles.bins, profiles.known / profiles.bins.shape[1]


def vectors(xp: Namespace, own: Params, held: Array, columns: Ints) -> Array:
    """A vector for each input, whose product with an item's key is that input's importance to the item."""
    if "alpha" in own:
        return xp.eye(own["alpha"].shape[1], dtype=own["alpha"].dtype)[xp.asarray(columns)[held]]
    return own["input"][held] * own["dense"]


def keys(own: Params) -> Array:
    return own["alpha"] if "alpha" in own else own["item"]


def levels(xp: Namespace, own: Params) -> tuple[Array, Array]:
    """By item: the log-odds before any input counts, and the spread."""
    heads = own["item"] @ own["head"] + own["bias"]
    return heads[:, 0], LEAST_SPREAD + sigmoid(xp, heads[:, 1])


def lifts(xp: Namespace, part: str, own: Params, seen: Seen, columns: Ints, items: Array | None = None) -> Array:
    """What the inputs add to the log-odds of each row's `items`, or of every item."""
    if part == "hot":
        return 0.0
    held, shares = inputs(xp, part, own, seen)
    # One dense layer is linear, so the mean can be taken before the items come in.
    pooled, table = (vectors(xp, own, held, columns) * shares[..., None]).sum(axis=1), keys(own)
    if items is None:
        return pooled @ table.T
    if len(table) <= _PRODUCT_BEATS_GATHER * items.shape[1]:
        return xp.take_along_axis(pooled @ table.T, items, axis=1)
    return (table[items] * pooled[:, None]).sum(axis=2)


def divergence(xp: Namespace, chance: Array, mean: Array, spread: Array, gamma: float) -> Array:
    """KL(Normal(0.5, γ²) ‖ Normal(p + μ, σ²))."""
    return xp.log(spread / gamma) + (gamma**2 + (chance + mean - 0.5) ** 2) / (2 * spread**2) - 0.5


def loss(
    xp: Namespace, models: Models, seen: Seen, items: Array, chances: Array, weights: Array, columns: Ints, gamma: float
) -> Array:
    """The mean divergence over the models and the weighted candidates."""
    total = 0.0
    for part, own in models.items():
        level, spread = levels(xp, own)
        mean = 0.5 - sigmoid(xp, level[items] + lifts(xp, part, own, seen, columns, items))
        total += (weights * divergence(xp, chances, mean, spread[items], gamma)).sum()
    return total / (len(models) * xp.maximum(weights.sum(), 1e-9))


def side_loss(models: Models, columns: Ints, settings: DaeSettings) -> SideLoss:
    """For training jointly with a network, whose examples give an order but no intensities."""

    def beside(xp: Namespace, tree: Models, batch: Batch, chances: Array) -> Array:
        items, strengths = batch.recent
        newer = xp.broadcast_to(xp.log1p(xp.arange(items.shape[1])), items.shape)
        seen = Seen(batch.profiles, Past(items, strengths, xp.stack((newer, xp.zeros_like(newer)), axis=2)))
        return loss(xp, tree, seen, batch.items, chances, batch.weights, columns, settings.gamma)

    return SideLoss(models, beside, settings.detached)
