"""The difference between two random groups, with an interval that holds for skewed outcomes and repeated looks."""

from dataclasses import dataclass
from math import comb, log, sqrt

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from whyrec.runtime.arrays import Floats, Mask

ALPHA = 0.05
FEWEST = 2  # accounts in a group
TIGHTEST_DAYS = 28  # the look at which the boundary is lowest
_TIGHTEST_RATIO = 8.21  # of the data's information to the prior's, at that look
_RIDGE = 10  # accounts' worth of belief that the past foretells nothing
_EXACT = 400  # accounts whose luck is worked out one by one; the sum of the smaller ones is normal


@dataclass(frozen=True)
class Interval:
    difference: float
    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        return Interval(self.difference * factor, self.low * factor, self.high * factor)

    @property
    def sign(self) -> int:
        """0 if the interval holds 0."""
        return int(self.low > 0) - int(self.high < 0)


def boundary(days: float, comparisons: int = 1) -> float:
    """The standard errors that chance exceeds at any look at all in 5% of experiments: a normal mixture's boundary."""
    ratio = _TIGHTEST_RATIO * max(days, 1) / TIGHTEST_DAYS
    return sqrt((1 + 1 / ratio) * log((1 + ratio) / (ALPHA / comparisons) ** 2))


def standard_error(treated: Floats, control: Floats) -> float:
    return sqrt(treated.var(ddof=1) / len(treated) + control.var(ddof=1) / len(control))


def plain_interval(treated: Floats, control: Floats) -> Interval:
    """The textbook's, for one look at outcomes that are not very skewed."""
    difference, margin = float(treated.mean() - control.mean()), -ndtri(ALPHA / 2) * standard_error(treated, control)
    return Interval(difference, float(difference - margin), float(difference + margin))


def is_enough(treated: Mask, z: float) -> bool:
    """Whether the groups could have been drawn in so many ways that one draw is as rare as `z` asks."""
    fewer = min(count := int(treated.sum()), len(treated) - count)
    return fewer >= FEWEST and len(treated) > z**2 + 2 and comb(len(treated), min(fewer, 20)) * float(ndtr(-z)) > 1


def interval(values: Floats, treated: Mask, z: float, unit: float = 0.0) -> Interval:
    """How far the draw of the groups could have moved the difference, with odds as long as `z` standard errors.

    A small group seldom holds one of the few largest accounts, so its own variance is usually far too low. The
    accounts of both groups show what it might have held. `unit` is one buyer's outcome, for when hardly any differ.
    """
    own, control = values[treated], values[~treated]
    count, share = len(values), len(own) / len(values)
    deviations = np.append(own - own.mean(), control - control.mean())
    weight = 1 / len(own) + 1 / len(control)
    pooled = sqrt(deviations @ deviations / (count - 1) * weight)
    below = above = 0.0
    if pooled > 0:
        # The first factor is for groups that vary unequally; the second, since their means were estimated.
        widening = max(1, standard_error(own, control) / pooled) / sqrt(1 - z**2 / (count - 1))
        below, above = (pooled * widening * reach for reach in _reaches(deviations, share, z))
    unseen = z**2 / 2 * unit / min(len(own), len(control))  # the rule of three, at these odds
    difference = float(own.mean() - control.mean())
    return Interval(difference, difference - max(below, unseen), difference + max(above, unseen))


def _reaches(deviations: Floats, share: float, z: float) -> tuple[float, float]:
    """The upper and the lower tail of a random group's sum, in standard errors: both are `z` if it is normal.

    It is a saddlepoint approximation: the signed root, with Barndorff-Nielsen's correction wherever that widens it.
    """
    scaled = deviations / sqrt(deviations @ deviations * share * (1 - share))
    largest = scaled[np.argpartition(np.abs(scaled), -min(_EXACT, len(scaled)))[-_EXACT:]]
    rest, odds = max(0.0, 1 - float(largest @ largest) * share * (1 - share)), logit(share)

    def mean(tilt: float) -> float:
        return float(largest @ (expit(odds + tilt * largest) - share)) + tilt * rest

    def excess(tilt: float) -> float:
        tilted = odds + tilt * largest
        cumulant = float((np.logaddexp(0, tilted) + log(1 - share) - share * tilt * largest).sum()) + tilt**2 * rest / 2
        root = sqrt(2 * (tilt * mean(tilt) - cumulant))
        spread = abs(tilt) * sqrt(float(largest**2 @ (expit(tilted) * expit(-tilted))) + rest)
        return root + log(min(max(spread / root, 1e-9), 1)) / root - z

    def reach(far: float) -> float:  # with a handful of buyers, even the most lopsided draw is not that rare
        from scipy.optimize import brentq  # slow to import

        return abs(mean(brentq(excess, far / 1e4, far, xtol=1e-3) if excess(far) > 0 else far))

    return reach(30 * z), reach(-30 * z)


def adjusted(outcome: Floats, past: Floats, size: Floats) -> Floats:
    """The outcome, less what each account's `past` (a row for each figure) foretold. The groups play no part in it.

    Each account's forecast is fitted to the others, or a large one's own effect would be taken for its habit.
    Large accounts vary more, so they weigh less in the fit.
    """
    past = past[np.ptp(past, axis=1) > 0]
    if not past.size:
        return outcome
    weights = 1 / (size + size.mean()) ** 2 if size.any() else np.ones(len(size))
    weights /= weights.sum()
    past -= (past @ weights)[:, None]
    target, weighted = outcome - weights @ outcome, past * weights
    moments = weighted @ past.T
    inverse = np.linalg.inv(moments + np.diag(moments.diagonal()) * _RIDGE / len(outcome))
    leverage = np.einsum("ij,ij->j", inverse @ past, weighted)
    left: Floats = outcome - (inverse @ (weighted @ target) @ past - leverage * target) / (1 - leverage)
    return left if left.var() < outcome.var() else outcome
