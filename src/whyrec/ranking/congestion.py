"""Spare capacity where askers compete for partners (Choo and Siow, 2006; Tomita and others, 2023)."""

import numpy as np

from whyrec.runtime.arrays import Floats


def equilibrium(affinity: Floats, tolerance: float = 1e-9, rounds: int = 10_000) -> tuple[Floats, Floats]:
    """A by asker and B by partner, such that `affinity[c, j] * A[c] * B[j]` is the chance that c and j match.

    `affinity` is the exponential of a pair's joint value. B squared is the partner's unused capacity.
    """
    askers, partners = np.ones(affinity.shape[0]), np.ones(affinity.shape[1])
    for _ in range(rounds):
        before = partners
        askers = _root(affinity @ partners / 2)
        partners = _root(askers @ affinity / 2)
        if np.abs(partners - before).max() < tolerance:
            break
    return askers, partners


def _root(half: Floats) -> Floats:
    """sqrt(1 + s²) − s, in a form that does not cancel."""
    root: Floats = 1 / (np.hypot(1, half) + half)
    return root


def demand(scores: Floats) -> Floats:
    """By partner, −ln B in a market of these askers × partners. Ranking by score less this ranks by match."""
    partners = equilibrium(np.exp(scores - scores.max(axis=1, keepdims=True)), 1e-6, 500)[1]
    return np.asarray(-np.log(partners).round(4), np.float32)
