"""How good predicted ratings and chances are."""

from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.validation.bootstrap import Estimate, estimate, grouped_means

SUREST = 1e-4  # chances are served to four places, and one wrong certainty must not make a loss infinite


@dataclass(frozen=True)
class CalibrationBin:
    predicted: float
    observed: float
    count: int


def rating_errors(predicted: Floats, given: Floats, users: Ints, seed: int = 0) -> dict[str, Estimate]:
    errors = predicted - given
    absolute, squared = grouped_means(np.array([np.abs(errors), errors**2]), users, seed)
    return {"mae": estimate(absolute), "rmse": estimate(np.sqrt(squared))}


def chance_errors(chances: Floats, won: Mask, deals: Ints, seed: int = 0) -> dict[str, Estimate]:
    losses = -np.log(np.where(won, chances, 1 - chances).clip(SUREST))
    log_loss, brier = grouped_means(np.array([losses, (chances - won) ** 2]), deals, seed)
    return {"log_loss": estimate(log_loss), "brier": estimate(brier)}


def calibration(chances: Floats, won: Mask, bins: int = 10) -> list[CalibrationBin]:
    """Bins of about equal count. Equal chances share a bin, so the order of rows plays no part."""
    edges = np.quantile(chances, np.arange(1, bins) / bins)
    places = edges.searchsorted(chances, side="right")
    members = (places == place for place in np.unique(places))
    return [CalibrationBin(float(chances[own].mean()), float(won[own].mean()), int(own.sum())) for own in members]


def calibration_error(bins: list[CalibrationBin]) -> float:
    """The mean gap between the chance stated and the share won."""
    gaps = [abs(one.predicted - one.observed) for one in bins]
    return float(np.average(gaps, weights=[one.count for one in bins]))
