"""How far a mean could move with another sample of users."""

from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints

RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    p_value: float  # two-sided


def resampled_means(values: Floats, seed: int = 0) -> Floats:
    """For rows × users: rows × (the mean, then that of each resample).

    All rows meet the same resamples, so a difference between two of them is paired.
    """
    dice, size = np.random.default_rng(seed), values.shape[1]
    means = [values.mean(axis=1)]
    for _ in range(RESAMPLES):
        draws = np.bincount(dice.integers(size, size=size), minlength=size).astype(float)
        # Unlike BLAS, einsum adds every row in one order, so equal rows differ by exactly 0.
        means.append(np.einsum("ru,u->r", values, draws) / size)
    return np.array(means).T


def grouped_means(values: Floats, groups: Ints, seed: int = 0) -> Floats:
    """The same, drawing whole groups: one user's ratings, or one deal's bids, are not independent."""
    places = np.unique(groups, return_inverse=True)[1]
    sums = resampled_means(np.array([np.bincount(places, row) for row in (*values, None)], float), seed)
    means: Floats = sums[:-1] / sums[-1]
    return means


def estimate(means: Floats) -> Estimate:
    """From one row of `resampled_means`."""
    low, high = np.quantile(means[1:], [0.025, 0.975])
    return Estimate(float(means[0]), float(low), float(high))


def paired(first: Floats, second: Floats) -> Difference:
    """The first less the second, from two rows of one `resampled_means`."""
    gaps = first - second
    gap, rarer_side = estimate(gaps), min((gaps[1:] <= 0).sum(), (gaps[1:] >= 0).sum())
    return Difference(gap.value, gap.low, gap.high, min(1.0, float(2 * (rarer_side + 1) / len(gaps))))
