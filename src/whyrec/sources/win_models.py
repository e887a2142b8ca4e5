"""Train the two kinds of win model, and calibrate them on deals that they did not see."""

from typing import Any

import lightgbm
import numpy as np
from scipy.special import expit, logit

from whyrec.arrays import Floats, Ints, Mask
from whyrec.data.deals import Deals
from whyrec.sources.win_inputs import with_gaps

_REPEATABLE = {
    "objective": "binary",
    "verbose": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
}
_POOLED = {
    "num_leaves": 8,
    "learning_rate": 0.06,
    "feature_fraction": 0.5,
    "lambda_l2": 30,
    "extra_trees": True,
}
_OWN = {"max_depth": 3, "num_leaves": 8, "learning_rate": 0.1, "min_data_in_leaf": 3}
MOST_TREES = 150
MOST_ROWS = 200_000  # the latest; more adds time and no accuracy


def train_pooled(inputs: Floats, won: Mask, trees: int, check: tuple[Floats, Mask] | None = None) -> Any:
    """With `check`, training stops when the loss on those rows does."""
    inputs, won = inputs[-MOST_ROWS:], won[-MOST_ROWS:]
    data = lightgbm.Dataset(np.vstack((inputs, with_gaps(inputs[::3]))), np.concatenate((won, won[::3])))
    settings = _REPEATABLE | _POOLED | {"min_data_in_leaf": int(np.clip(len(won) // 100, 10, 100))}
    if check is None:
        return lightgbm.train(settings, data, trees)
    stop = lightgbm.early_stopping(25, verbose=False)
    return lightgbm.train(settings, data, trees, [lightgbm.Dataset(*check, reference=data)], callbacks=[stop])


def train_own(deals: Deals, rows: Ints) -> tuple[Any, Ints]:
    """One partner's model, over one-hot inputs; and the features that are its columns."""
    matrix = deals.attributes.matrix[rows]
    features = np.unique(np.append(matrix.indices, 0))
    data = lightgbm.Dataset(
        matrix[:, features].toarray().clip(max=1), deals.won[rows], params=_REPEATABLE | _OWN
    )
    return lightgbm.train(_REPEATABLE | _OWN, data, 100), features


def calibration(raw: Floats, won: Mask) -> list[float]:
    """The slope and shift that turn raw log-odds into honest ones (Platt). Few deals change little."""
    centre = float(raw.mean())
    inputs, line, pull = (
        np.column_stack((raw - centre, np.ones(len(raw)))),
        np.array([0.0, centre]),
        np.diag([5.0, 50.0]),
    )
    for _ in range(25):
        chances = expit(inputs @ line)
        gradient = inputs.T @ (chances - won) + pull @ (line - (1, centre))
        line -= np.linalg.solve((inputs.T * (chances * (1 - chances))) @ inputs + pull, gradient).clip(-1, 1)
    slope = max(float(line[0]), 0.0)
    return [round(slope, 4), round(float(line[1]) - slope * centre, 4)]


def log_loss(log_odds: Floats, won: Mask) -> float:
    return float(np.mean(np.logaddexp(0, log_odds) - log_odds * won))


def as_log_odds(chances: Floats) -> Floats:
    return np.asarray(logit(chances.clip(1e-4, 1 - 1e-4)))
