"""LIME: a linear stand-in for any scorer, around one input whose pieces can be switched off.

Ribeiro, Singh and Guestrin (2016), with the kernels and penalties of their `lime` package.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask

Scorer = Callable[[Mask], Floats]  # from variants × pieces (True where kept) to variants × outputs
Shape = Literal["set", "table"]

SET_WIDTH = 25
TABLE_WIDTH = 0.75
MOST_FOR_FORWARD_SELECTION = 6


@dataclass(frozen=True)
class Surrogate:
    """The stand-in for one output."""

    weights: Floats  # by piece: what keeping it adds; 0 for those not selected
    errors: Floats  # by piece: roughly, the standard error of its weight
    intercept: float
    fit: float  # the weighted R², on the variants


def lime(
    scorer: Scorer, pieces: int, *, shape: Shape = "set", samples: int = 5000, most: int | None = 10, seed: int = 0
) -> list[Surrogate]:
    """A stand-in for each output, with up to `most` weights. The scorer sees each distinct variant once.

    It may answer NaN for variants that it cannot score. If those are the majority, there are no stand-ins.

    The scorer takes variants × pieces, true where a piece is kept, and gives a column for each output. The `shape`
    "set" drops a uniformly drawn number of pieces, and weighs by cosine distance; "table" drops each by a toss, and
    weighs by Euclidean distance.
    """
    kept = variants(pieces, samples, shape, seed)
    _, firsts, places = np.unique(np.packbits(kept, axis=1), axis=0, return_index=True, return_inverse=True)
    scores = np.asarray(scorer(kept[firsts]), float).reshape(len(firsts), -1)[places.ravel()]
    scored = ~np.isnan(scores).any(axis=1)
    if 2 * scored.sum() <= samples:
        return []
    return fit_surrogates(kept[scored], scores[scored], closeness(kept[scored], shape), most)


def variants(pieces: int, samples: int, shape: Shape, seed: int) -> Mask:
    """The input itself comes first. A set loses a uniformly drawn number of pieces; a table, each by a toss."""
    dice = np.random.default_rng(seed)
    draws = dice.random((samples, pieces))
    kept: Mask = draws < 0.5 if shape == "table" else draws.argsort() >= dice.integers(1, pieces + 1, (samples, 1))
    kept[0] = True
    return kept


def closeness(kept: Mask, shape: Shape) -> Floats:
    share = kept.mean(axis=1)
    # Between on/off vectors, the cosine and the Euclidean distance both follow from the share that is kept.
    widths = 100 * (1 - np.sqrt(share)) / SET_WIDTH if shape == "set" else np.sqrt(1 - share) / TABLE_WIDTH
    near: Floats = np.exp(-(widths**2) / 2)
    return near


def fit_surrogates(kept: Mask, scores: Floats, near: Floats, most: int | None) -> list[Surrogate]:
    """Weighted ridge regressions of variants × outputs, on the pieces that matter most to each output."""
    usual, means = np.average(kept, 0, near), np.average(scores, 0, near)
    inputs, outputs = (kept - usual) * np.sqrt(near)[:, None], (scores - means) * np.sqrt(near)[:, None]
    gram, spreads = inputs.T @ inputs, np.sqrt(near @ inputs**2)
    found = []
    for output, mean in zip(outputs.T, means, strict=True):
        moments = inputs.T @ output
        chosen = _select(gram, moments, most)
        weights = np.zeros(len(gram))
        weights[chosen] = _ridge(gram, moments, chosen, 1.0)
        missed, total = float(np.sum((output - inputs @ weights) ** 2)), float(output @ output)
        errors = np.sqrt(missed / near.sum()) * spreads / (gram.diagonal() + 1)
        found.append(Surrogate(weights, errors, float(mean - usual @ weights), 1 - missed / total if total else 1.0))
    return found


def _ridge(gram: Floats, moments: Floats, chosen: Ints, penalty: float) -> Floats:
    return np.linalg.solve(gram[np.ix_(chosen, chosen)] + penalty * np.eye(len(chosen)), moments[chosen])


def _select(gram: Floats, moments: Floats, most: int | None) -> Ints:
    every = np.arange(len(gram))
    if most is None or most >= len(gram):
        return every
    if most > MOST_FOR_FORWARD_SELECTION:
        return np.argsort(-np.abs(_ridge(gram, moments, every, 0.01)), kind="stable")[:most]
    chosen = every[:0]
    for _ in range(most):
        trials = [np.append(chosen, piece) for piece in np.setdiff1d(every, chosen)]
        chosen = max(trials, key=lambda trial: float(_ridge(gram, moments, trial, 1e-9) @ moments[trial]))
    return chosen
