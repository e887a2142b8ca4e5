"""Minimise any loss over a tree of parameters, with Adam and early stopping."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from whyrec.errors import ConfigError
from whyrec.neural.examples import Batch, Examples
from whyrec.neural.settings import TrainingSettings
from whyrec.runtime.arrays import Ints
from whyrec.runtime.progress import Progress, silent

Array = Any  # NumPy's or JAX's
Tree = Any  # arrays in nested dicts
Namespace = Any  # `numpy` or `jax.numpy`
Loss = Callable[[Namespace, Tree, Any], Array]  # the last argument is a batch
Logits = Callable[[Namespace, Tree, Batch], Array]

HELD_OUT = 0.05
FEWEST_HELD_OUT, MOST_HELD_OUT = 20, 4096
FEWEST_STEPS = 20  # in a pass; small data gets small batches
LARGEST_PENALTY = 2e-4  # or on small data no hidden layer would survive
DIVERGED = 100  # a loss this many times the first will not come back
ASTRAY = 2  # nor is a model worth keeping if its best loss is this many times the first


class Rows(Protocol):
    """What training passes over, such as `Examples`."""

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> "Rows": ...

    def batches(self, size: int, dice: np.random.Generator, dropout: float = 0) -> Iterator[Any]: ...


@dataclass(frozen=True)
class Trained:
    params: Tree  # NumPy arrays, from the pass with the lowest held-out loss
    losses: list[float]  # on held-out examples: before training, then after each pass


@dataclass(frozen=True)
class SideLoss:
    """A model that learns beside a network, from its probabilities for the same examples."""

    params: Tree
    loss: Callable[[Namespace, Tree, Batch, Array], Array]  # the last argument is rows × candidates
    detached: bool = True  # if not, its gradient also pulls on the network


def require_jax(name: str) -> None:
    try:
        import_module("jax")
        import_module("optax")
    except ImportError as error:
        raise ConfigError(
            f"Training {name} needs JAX and Optax, which cannot be imported ({error}). "
            "Install them with: pip install 'whyrec[neural]'"
        ) from None


def log_loss(xp: Namespace, logits: Array, batch: Batch) -> Array:
    """The offsets undo the sampling, so the logits learned are those against negatives drawn evenly."""
    logits = logits - batch.offsets
    losses = xp.logaddexp(0, logits) - batch.labels * logits
    return (batch.weights * losses).sum() / batch.weights.sum()


def train_network(
    name: str,
    params: Tree,
    logits: Logits,
    examples: Examples,
    settings: TrainingSettings,
    progress: Progress = silent,
    sides: Mapping[str, SideLoss] | None = None,
) -> Trained:
    """Minimise the log loss, the ridge and the side losses. Parameters come back under "network" and sides' names.

    The log loss alone decides when to stop, so a detached side leaves the network as it would have been.
    """
    require_jax(name)
    import jax

    beside, penalty = sides or {}, min(settings.ridge / examples.weight, LARGEST_PENALTY)

    def own_loss(xp: Namespace, tree: Tree, batch: Batch) -> Array:
        return log_loss(xp, logits(xp, tree["network"], batch), batch)

    def joint_loss(xp: Namespace, tree: Tree, batch: Batch) -> Array:
        values = logits(xp, tree["network"], batch)
        total, chances = log_loss(xp, values, batch), jax.nn.sigmoid(values)
        total += penalty / 2 * sum((array**2).sum() for array in jax.tree.leaves(tree["network"]))
        for key, side in beside.items():
            total += side.loss(xp, tree[key], batch, jax.lax.stop_gradient(chances) if side.detached else chances)
        return total

    tree = {"network": params} | {key: side.params for key, side in beside.items()}
    return train(name, tree, joint_loss, examples, settings, progress, judge=own_loss)


def train(
    name: str,
    params: Tree,
    loss: Loss,
    examples: Rows,
    settings: TrainingSettings,
    progress: Progress = silent,
    judge: Loss | None = None,
) -> Trained:
    """Runs on JAX's default device. `judge` is the loss that decides when to stop, if that is another."""
    require_jax(name)
    import jax
    import jax.numpy as jnp
    import optax

    dice = np.random.default_rng(settings.seed)
    learning, held_out = _split(examples, dice)
    size = min(settings.batch, math.ceil(len(learning) / FEWEST_STEPS))
    steps = math.ceil(len(learning) / size)
    checks = list(held_out.batches(size, dice))
    # Each step is short of the last, so that training settles.
    rate = optax.cosine_decay_schedule(settings.learning_rate, steps * settings.epochs, alpha=0.1)
    optimiser = optax.adamw(rate, weight_decay=settings.weight_decay)
    check = jax.jit(lambda tree, batch: (judge or loss)(jnp, tree, batch))

    @jax.jit
    def step(tree: Tree, state: Tree, batch: Batch) -> tuple[Tree, Tree]:
        updates, state = optimiser.update(jax.grad(lambda own: loss(jnp, own, batch))(tree), state, tree)
        return optax.apply_updates(tree, updates), state

    def held_out_loss(tree: Tree) -> float:
        return sum(float(check(tree, batch)) for batch in checks) / len(checks)

    state = jax.jit(optimiser.init)(params)
    best, losses = params, [held_out_loss(params)]
    for epoch in range(settings.epochs):
        task = f"Training {name}: pass {epoch + 1} of at most {settings.epochs}, held-out loss {losses[-1]:.4f}"
        for done, batch in enumerate(learning.batches(size, dice, settings.dropout), epoch * steps):
            progress(task, done, steps * settings.epochs)
            params, state = step(params, state, batch)
        losses.append(held_out_loss(params))
        if not _within(DIVERGED, losses[-1], losses[0]) or not all(
            np.isfinite(a).all() for a in jax.tree.leaves(params)
        ):
            raise _diverged(name, losses, settings)
        since_best = epoch - int(np.argmin(losses[1:]))
        best = best if since_best else params
        if since_best >= settings.patience:
            break
    if not _within(ASTRAY, min(losses[1:]), losses[0]):
        raise _diverged(name, losses, settings)
    return Trained(jax.tree.map(np.array, best), losses)


def _split(examples: Rows, dice: np.random.Generator) -> tuple[Rows, Rows]:
    """With too few examples to spare any, all are used for both."""
    count = min(int(len(examples) * HELD_OUT), MOST_HELD_OUT)
    if count < FEWEST_HELD_OUT:
        return examples, examples
    rows = dice.permutation(len(examples))
    return examples.take(rows[count:]), examples.take(rows[:count])


def _within(times: float, loss: float, first: float) -> bool:
    """False for NaN."""
    return loss <= times * max(abs(first), 0.1)


def _diverged(name: str, losses: list[float], settings: TrainingSettings) -> ConfigError:
    return ConfigError(
        f"Training {name} diverged: by pass {len(losses) - 1}, its loss went from {losses[0]:.3g} to "
        f"{losses[-1]:.3g}. Lower its learning_rate, which is {settings.learning_rate:g}, and fit again."
    )
