"""Weights are learned on a likelihood, but lists are judged by their heads, where no member may beat the blend."""

import numpy as np

from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.kernels import kernel
from whyrec.runtime.softmax import SoftmaxLoss

HEAD = 10
BEYOND_NOISE = 2.0  # standard errors
HALVINGS = 6


def not_behind(loss: SoftmaxLoss, features: Floats, weights: Floats) -> Floats:
    """The weights, moved toward the best member for as long as that alone makes clearly better lists."""
    alone = [_gains(loss.starts, loss.targets, own) for own in features]
    best = int(np.argmax([own.sum() for own in alone]))
    only = np.eye(len(weights))[best] * weights.sum()
    for _ in range(HALVINGS):
        lead = alone[best] - _gains(loss.starts, loss.targets, weights.astype(np.float32) @ features)
        if lead.mean() <= BEYOND_NOISE * lead.std() / np.sqrt(len(lead)):
            break
        weights = (weights + only) / 2
    return weights


@kernel()
def _gains(starts: Ints, targets: Floats, scores: Floats) -> Floats:
    """By question, the discounted gain of the head of its list. A right answer loses its ties."""
    gains = np.zeros(len(starts) - 1)
    for question in range(len(gains)):
        own = scores[starts[question] : starts[question + 1]]
        for at, score in enumerate(own):
            target = targets[starts[question] + at]
            if target:
                rank = np.count_nonzero(own >= score)
                gains[question] += (rank <= HEAD) * target / np.log2(rank + 1)
    return gains
