"""The parts that networks are made of. Each is written once, for NumPy and JAX alike."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from whyrec.neural.training import Array, Namespace
from whyrec.runtime.arrays import Floats

Params = dict[str, Floats]


def sigmoid(xp: Namespace, values: Array) -> Array:
    """By way of tanh, which cannot overflow."""
    return 0.5 + 0.5 * xp.tanh(0.5 * values)


def normal(dice: np.random.Generator, spread: float, *shape: int) -> Floats:
    return dice.normal(0, spread, shape).astype(np.float32)


def zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


def dense(values: Array, weights: Array) -> Array:
    """`values @ weights` over the last axis, as one product: NumPy would make one for each row."""
    return (values.reshape(-1, values.shape[-1]) @ weights).reshape(*values.shape[:-1], *weights.shape[1:])


def start_mlp(dice: np.random.Generator, name: str, inputs: int, hidden: Sequence[int]) -> Params:
    params = {f"{name}.out": normal(dice, hidden[-1] ** -0.5, hidden[-1])}
    for at, (before, after) in enumerate(pairwise((inputs, *hidden))):
        params[f"{name}.{at}.weights"] = normal(dice, (2 / before) ** 0.5, before, after)
        params[f"{name}.{at}.bias"] = zeros(after)
        params[f"{name}.{at}.slope"] = zeros(after) + np.float32(0.25)
    return params


def finish_mlp(xp: Namespace, params: Params, name: str, first: Array, dice: bool = False) -> Array:
    """One number from an MLP, given its inputs times its first weights: callers can often share that work."""
    values, at = first, 0
    while True:
        values = values + params[f"{name}.{at}.bias"]
        values = (dice_of if dice else prelu)(xp, values, params[f"{name}.{at}.slope"])
        at += 1
        if f"{name}.{at}.weights" not in params:
            return dense(values, params[f"{name}.out"])
        values = dense(values, params[f"{name}.{at}.weights"])


def prelu(xp: Namespace, values: Array, slope: Array) -> Array:
    return values + (slope - 1) * xp.minimum(values, 0)


def dice_of(xp: Namespace, values: Array, slope: Array) -> Array:
    """Dice, a PReLU with a soft gate. It takes no batch statistics, so a score depends on no other request."""
    return values * (slope + (1 - slope) * sigmoid(xp, values))
