"""Choose and calibrate the win model on the latest deals, which the candidates did not see."""

from dataclasses import dataclass, field

import numpy as np

from whyrec.corpus.deals import Deals
from whyrec.runtime.arrays import Floats, largest
from whyrec.sources.rivalry import Rivalry, learn_rivalry
from whyrec.sources.win_inputs import history_inputs
from whyrec.sources.win_models import OwnModel, PooledModel, calibration, log_loss

THIN = 20  # deals; fewer say little about a partner
FEWEST_FOR_TREES = 100
SAMPLED_PARTNERS = 20  # the busiest, on whose later deals the two kinds of model are compared
MOST_OWN_MODELS = 100  # more would make every request slow


@dataclass(frozen=True)
class WinModel:
    """With neither a pooled model nor one of its own, a partner has its smoothed win rate."""

    pooled: PooledModel | None = None
    own: dict[str, OwnModel] = field(default_factory=dict)  # by the partner's place
    line: list[float] = field(default_factory=lambda: [1.0, 0.0])  # the calibration's slope and shift
    rivalry: Rivalry = field(default_factory=Rivalry)

    @property
    def kind(self) -> str:
        return "pooled" if self.pooled else "per_partner" if self.own else "rates"


def choose(deals: Deals, kind: str, half_life_days: float) -> WinModel:
    cut = deals.before(len(deals) * 4 // 5)
    if kind == "rates" or cut < FEWEST_FOR_TREES or len(np.unique(deals.won[:cut])) < 2:
        return WinModel()
    inputs, won = history_inputs(deals, half_life_days), deals.won[cut:]
    raw = PooledModel.train(inputs[:cut], deals.won[:cut]).log_odds(inputs[cut:])[:, 0]
    line = calibration(raw, won)
    guesses = {"rates": inputs[cut:, 0], "pooled": line[0] * raw + line[1]}
    best = min(guesses, key=lambda name: log_loss(guesses[name], won)) if kind == "auto" else kind
    rivalry = learn_rivalry(deals, guesses["rates" if best == "rates" else "pooled"])

    able = _able(deals, len(deals))
    if able and (kind == "per_partner" or (kind == "auto" and len(able) <= MOST_OWN_MODELS)):
        own = _own_guesses(deals, cut)
        tried = ~np.isnan(own)
        own_line = calibration(own[tried], won[tried]) if tried.any() else [1.0, 0.0]
        own = own_line[0] * own[tried] + own_line[1]
        if kind == "per_partner" or (
            tried.any() and log_loss(own, won[tried]) < log_loss(guesses[best][tried], won[tried])
        ):
            return WinModel(
                None, {str(at): OwnModel.train(deals, deals.rows_of(at, len(deals))) for at in able}, own_line, rivalry
            )
    return (
        WinModel(PooledModel.train(inputs, deals.won), {}, line, rivalry)
        if best == "pooled"
        else WinModel(rivalry=rivalry)
    )


def _able(deals: Deals, visible: int) -> list[int]:
    """The partners with enough wins and losses for a model of their own, busiest first."""
    total = deals.record(visible, 0).total
    counts = total.pursued * ((total.pursued >= THIN) & (total.won > 0) & (total.won < total.pursued))
    return [int(at) for at in largest(counts, len(counts)) if counts[at] and deals.attributes.values]


def _own_guesses(deals: Deals, cut: int) -> Floats:
    """By later row, the log-odds from its partner's own model; NaN where none was tried."""
    guesses = np.full(len(deals) - cut, np.nan)
    for partner in _able(deals, cut)[:SAMPLED_PARTNERS]:
        if len(later := np.flatnonzero(deals.partner[cut:] == partner)):
            guesses[later] = OwnModel.train(deals, deals.rows_of(partner, cut)).log_odds_of_rows(deals, cut + later)
    return guesses
