"""Weighted logistic regression in which some slopes have a least value."""

import numpy as np

from whyrec.runtime.arrays import Floats, Mask


def expit(log_odds: Floats) -> Floats:
    """SciPy's would cost every process its import."""
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def logistic(inputs: Floats, taken: Mask, weights: Floats, least: Floats, prior: Floats, pull: float) -> Floats:
    """The slopes, and last a free intercept. `pull` draws the slopes toward `prior`."""
    share = np.average(taken, weights=weights).clip(1e-9, 1 - 1e-9)
    start = np.append(prior, np.log(share / (1 - share)) - np.average(inputs @ prior, weights=weights))
    pulls = np.append(np.full(len(prior), pull), 1e-6)
    return pulled(inputs, taken, start, pulls, weights, np.append(least, -np.inf))


def pulled(
    inputs: Floats,
    taken: Mask,
    prior: Floats,
    pulls: Floats,
    weights: Floats | float = 1,
    least: Floats | float = -np.inf,
) -> Floats:
    """The slopes, and last the intercept, each drawn toward its prior; by damped Newton steps."""
    design = np.column_stack((inputs, np.ones(len(inputs))))

    def cost(slopes: Floats) -> float:
        sums = design @ slopes
        return float(np.sum(weights * (np.logaddexp(0, sums) - taken * sums)) + pulls @ (slopes - prior) ** 2 / 2)

    slopes, best = prior, cost(prior)
    for _ in range(40):
        chances = expit(design @ slopes)
        gradient = (weights * (chances - taken)) @ design + pulls * (slopes - prior)
        curvature = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(pulls)
        free, step = (slopes > least) | (gradient < 0), np.zeros(len(slopes))
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        if -gradient @ step < 0.01:
            break
        for length in (1, 0.4, 0.15, 0.05, 0.01):
            if (tried := cost(moved := np.maximum(slopes + length * step, least))) < best:
                slopes, best = moved, tried
                break
        else:
            break
    return slopes
