"""The two kinds of boosted win model. Each gives log-odds that split exactly by field."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from types import ModuleType
from typing import Any

import numpy as np

from whyrec.corpus.deals import Deals
from whyrec.corpus.needs import Need
from whyrec.errors import ConfigError
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.linear import submatrix
from whyrec.runtime.logistic import pulled
from whyrec.sources.win_inputs import OVERALL, PER_FIELD, with_gaps

_REPEATABLE = {"objective": "binary", "verbose": -1, "num_threads": 1, "deterministic": True, "force_col_wise": True}
_POOLED = {"num_leaves": 8, "learning_rate": 0.1, "feature_fraction": 0.5, "lambda_l2": 30, "extra_trees": True}
_OWN = {"max_depth": 3, "num_leaves": 8, "learning_rate": 0.1, "min_data_in_leaf": 3}
MOST_TREES = 80
MOST_ROWS = 200_000  # the latest; more adds time and no accuracy
OPENMP = "the OpenMP library for LightGBM (libgomp1 on Debian, libomp on macOS)"


def load_lightgbm() -> ModuleType:
    """It is slow to import, and its wheel leaves a library to the system."""
    try:
        import lightgbm
    except OSError:
        raise ConfigError(f"This model's win chances need {OPENMP}. Install it, and try again.") from None
    return lightgbm


def calibration(raw: Floats, won: Mask) -> list[float]:
    """The slope and shift that turn raw log-odds into honest ones (Platt). Few deals change little."""
    centre = float(raw.mean())
    # One period's win rate follows the market of its day, so only about half of its shift is kept.
    pull = np.array([5, 50 + len(won) / 5])
    slope, level = pulled(raw - centre, won, np.array([1, centre]), pull).tolist()
    return [round(max(slope, 0), 4), round(level - max(slope, 0) * centre, 4)]


def log_loss(log_odds: Floats, won: Mask) -> float:
    return float(np.mean(np.logaddexp(0, log_odds) - log_odds * won))


@dataclass(frozen=True)
class Trees:
    text: str  # LightGBM's own form

    @cached_property
    def _booster(self) -> Any:
        return load_lightgbm().Booster(model_str=self.text)

    def predict(self, inputs: Floats, split: bool) -> Floats:
        """Log-odds or, if split, what each input adds and then the starting value."""
        raw: Floats = self._booster.predict(inputs, raw_score=True, pred_contrib=split, num_threads=1)
        return raw


@dataclass(frozen=True)
class PooledModel:
    """One model for all partners. Trees would need many steps for a straight line, so they start from one."""

    centres: Floats
    slopes: Floats
    level: float
    trees: Trees

    @staticmethod
    def train(inputs: Floats, won: Mask) -> "PooledModel":
        inputs, won = inputs[-MOST_ROWS:], won[-MOST_ROWS:]
        inputs, won = np.vstack((inputs, with_gaps(inputs[::4]))), np.concatenate((won, won[::4]))
        known = np.ma.masked_invalid(inputs.astype(np.float64))
        centres, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(1).clip(1e-3)
        standard = ((known - centres) / spreads).filled(0)
        pull = np.append(np.full(len(centres), 30), 0.1)
        weights = pulled(standard, won, np.zeros(len(pull)), pull).round(6)
        data = load_lightgbm().Dataset(inputs, won, init_score=standard @ weights[:-1] + weights[-1])
        booster = load_lightgbm().train(
            _REPEATABLE | _POOLED | {"min_data_in_leaf": 100}, data, min(MOST_TREES, 1 + len(won) // 250)
        )
        return PooledModel(centres, weights[:-1] / spreads, float(weights[-1]), Trees(booster.model_to_string()))

    def log_odds(self, inputs: Floats, split: bool = False) -> Floats:
        """Rows × one column or, if split, the overall record and then each field."""
        centred = inputs - self.centres.astype(np.float32)
        np.copyto(centred, 0, where=np.isnan(centred))
        raw = self.trees.predict(inputs, split)
        if not split:
            total: Floats = np.einsum("rc,c->r", centred, self.slopes) + self.level + raw
            return total[:, None]
        parts = centred * self.slopes + raw[:, :-1]
        by_field = (
            parts[:, OVERALL:].reshape(len(inputs), (inputs.shape[1] - OVERALL) // PER_FIELD, PER_FIELD).sum(axis=2)
        )
        return np.column_stack((parts[:, :OVERALL].sum(axis=1) + raw[:, -1] + self.level, by_field))


@dataclass(frozen=True)
class OwnModel:
    """One partner's model, over one-hot inputs."""

    features: Ints  # its columns
    trees: Trees

    @staticmethod
    def train(deals: Deals, rows: Ints) -> "OwnModel":
        features = np.unique(np.append(deals.attributes.of_rows(rows)[1], 0))
        data = load_lightgbm().Dataset(_one_hot(deals, rows, features), deals.won[rows], params=_REPEATABLE | _OWN)
        return OwnModel(features, Trees(load_lightgbm().train(_REPEATABLE | _OWN, data, 100).model_to_string()))

    def log_odds_of_rows(self, deals: Deals, rows: Ints) -> Floats:
        return self.trees.predict(_one_hot(deals, rows, self.features), split=False)

    def terms(self, deals: Deals, need: Need) -> Floats:
        """A deal has one value of a category, so several wanted ones are averaged over their combinations."""
        attributes = deals.attributes
        ways = [
            [[at] for at in wanted] if attributes.kinds[name] == "category" else [wanted]
            for name, wanted in need.deal.items()
        ]
        chosen = [[at for part in parts for at in part] for parts in islice(product(*ways), 32)]
        columns = np.array([np.isin(self.features, wanted) for wanted in chosen], np.float32)
        raw = self.trees.predict(columns, split=True).mean(axis=0)
        by_field = np.bincount(attributes.field_numbers[self.features], raw[:-1], len(attributes.fields))
        return np.append(raw[-1], by_field)


def _one_hot(deals: Deals, rows: Ints, features: Ints) -> Floats:
    return submatrix(deals.attributes.matrix, rows, features).clip(max=1)
