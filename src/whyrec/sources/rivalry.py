"""Who beats whom: chances of winning that know the other bidders.

A win rate mixes a partner's strength with how many rivals it usually meets. Here a partner has a strength for each
kind of deal, learned from the deals that several pursued (Luce's choice model), and one deal's chances share one whole.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from whyrec.corpus.deals import Deals
from whyrec.corpus.needs import Need
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, sparse, with_values
from whyrec.runtime.softmax import SoftmaxLoss
from whyrec.sources.deal_likeness import kindred

RANK = 16  # of a field's values, as vectors
MOST_ROWS, FEWEST_CONTESTS = 60_000, 30
# The prior deviation of a partner's strength: in all deals, by a field's values, and by a number.
OVERALL, BY_VALUE, BY_NUMBER = 0.3, 0.5, 0.3
KEPT = 0.9  # of the slopes, as a fit is used on deals that lie further ahead than those that calibrate it
_SHIFT = 5.0  # the unit of the shift, which must be free to grow where every deal has a winner
_START = np.array([0.5, 0.5, 0.0, 0.0])  # of the line: strength, log-odds, and the shift up and down


@dataclass(frozen=True)
class Rivalry:
    """Without strengths, a partner's own odds are its claim on the deal."""

    values: Floats = field(default_factory=lambda: np.zeros((0, RANK), np.float32))  # by feature of the deals
    scales: dict[str, list[float]] = field(default_factory=dict)  # by number field, the mean and deviation of its log
    strengths: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # partners × traits of a deal
    line: list[float] = field(default_factory=lambda: [0.0, 1.0, 0.0])  # factors on strength and log-odds; a shift

    def claims(self, deals: Deals, need: Need, partners: Ints, log_odds: Floats) -> Floats:
        """By partner (-1 is a newcomer), the log of its weight in a contest, where nobody's winning weighs 1."""
        strengths = np.zeros(len(partners))
        if len(self.strengths):
            features = np.array(need.features, int)
            held = sparse(np.ones(len(features)), features * 0, features, (1, len(self.values)))
            numbers = {name: np.array([need.numbers.get(name, np.nan)]) for name in self.scales}
            traits = self._traits(deals, held, numbers)[0]
            strengths = np.einsum("pt,t->p", self.strengths[partners], traits) * (partners >= 0)
        claims: Floats = self.line[0] * strengths + self.line[1] * log_odds + self.line[2]
        return claims

    def _traits(self, deals: Deals, held: Sparse, numbers: dict[str, Floats]) -> Floats:
        """Deals × what a strength depends on."""
        columns = [np.full(held.shape[0], OVERALL)]
        for name, (mean, deviation) in self.scales.items():
            columns.append(BY_NUMBER * np.nan_to_num((np.arcsinh(numbers[name]) - mean) / deviation).clip(-3, 3))
        for place in range(len(deals.attributes.fields)):
            own = with_values(held, deals.attributes.field_numbers[held.indices] == place) @ self.values
            columns.append(BY_VALUE * own / np.linalg.norm(own, axis=1, keepdims=True).clip(1e-9))
        return np.column_stack(columns).astype(np.float32)

    def _of_rows(self, deals: Deals, rows: Ints) -> Floats:
        numbers = {name: values[rows] for name, values in deals.attributes.numbers.items()}
        return self._traits(deals, deals.attributes.matrix[rows], numbers)


def shares(claims: Floats) -> Floats:
    """The last axis has one deal's bidders. What they leave of 1 is the chance that none of them wins."""
    weights = np.exp(claims.clip(-30, 30))
    return np.asarray(weights / (1 + weights.sum(axis=-1, keepdims=True)))


def learn_rivalry(deals: Deals, log_odds: Floats) -> Rivalry:
    """`log_odds` are for the latest rows, from a win model that had not seen them."""
    cut = len(deals) - len(log_odds)
    if not len(log_odds) or len(np.unique(deals.deal[_contested(deals, cut)])) < FEWEST_CONTESTS:
        return Rivalry()
    earlier, later = _with_strengths(deals, cut), np.arange(cut, len(deals))[-MOST_ROWS:]
    traits = earlier._of_rows(deals, later)
    strengths = np.einsum("rt,rt->r", earlier.strengths[deals.partner[later]], traits)
    line = _line(deals, later, strengths, log_odds[-MOST_ROWS:])
    return replace(_with_strengths(deals, len(deals)), line=line)


def _contested(deals: Deals, visible: int) -> Ints:
    """The latest rows of deals that some partners won and others lost."""
    deal = np.cumsum(np.diff(deals.deal[:visible], prepend=-1) != 0) - 1
    wins, rows = np.bincount(deal, deals.won[:visible]), np.bincount(deal)
    return np.flatnonzero(((wins > 0) & (wins < rows))[deal] & (deal > deal[:-MOST_ROWS].max(initial=-1)))


def _starts(deals: Deals, rows: Ints) -> Ints:
    return np.append(np.flatnonzero(np.diff(deals.deal[rows], prepend=-1)), len(rows))


def _with_strengths(deals: Deals, visible: int) -> Rivalry:
    from scipy.optimize import minimize

    rows, known = _contested(deals, visible), deals.attributes
    logs = {name: np.ma.masked_invalid(np.arcsinh(values[rows])) for name, values in known.numbers.items()}
    scales = {name: [float(own.mean() or 0), float(own.std() or 1)] for name, own in logs.items()}
    blank, starts = Rivalry(_vectors(deals, rows), scales), _starts(deals, rows)
    traits, partner = blank._of_rows(deals, rows), deals.partner[rows]
    deal, won = row_numbers(starts), deals.won[rows]
    loss = SoftmaxLoss(starts, won / np.bincount(deal, won)[deal])
    bidders, place = np.unique(partner, return_inverse=True)
    owners = sparse(np.ones(len(rows)), place, np.arange(len(rows)), (len(bidders), len(rows)))
    # Steps in units of each partner's evidence, or the busiest would need hundreds of them.
    units = ((1 + np.bincount(place) / 50) ** -0.5)[:, None].astype(np.float32)

    def cost(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(bidders), -1).astype(np.float32) * units
        losses, chances = loss.judge(np.einsum("rt,rt->r", weights[place], traits))
        slopes = with_values(owners, (chances - loss.targets)[owners.indices]) @ traits + weights
        return float(losses.sum() + np.square(weights).sum() / 2), (slopes * units).ravel().astype(float)

    start, strengths = np.zeros(len(bidders) * traits.shape[1]), np.zeros((deals.partner_count, traits.shape[1]))
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 25, "maxcor": 5}).x
    strengths[bidders] = best.reshape(len(bidders), -1) * units
    return replace(blank, strengths=strengths.round(4).astype(np.float32))


def _vectors(deals: Deals, rows: Ints) -> Floats:
    """By feature. Values that the same partners pursue are close, so a partner's strength in one carries over."""
    known, vectors = deals.attributes, np.zeros((len(deals.attributes.values), RANK), np.float32)
    pursuers = sparse(np.ones(len(rows)), np.arange(len(rows)), deals.partner[rows], (len(rows), deals.partner_count))
    for name in known.fields:
        span = known.span(name)
        held = known.matrix[rows][:, span.start : span.stop]
        kin, common = kindred(held, pursuers), np.argsort(-held.sum(axis=0), kind="stable")[:300]
        # The directions in which the commonest values differ, by Nyström's method.
        spectrum, basis = np.linalg.eigh((kin[common] @ kin[common].T).toarray().astype(float))
        kept = np.flatnonzero(spectrum > 1e-6)[::-1][:RANK]
        vectors[span.start : span.stop, : len(kept)] = kin @ (kin[common].T @ (basis[:, kept] / spectrum[kept] ** 0.5))
    return vectors


def _line(deals: Deals, rows: Ints, strengths: Floats, log_odds: Floats) -> list[float]:
    """Each deal gets one more bidder, who wins if none of the others does."""
    starts, won = _starts(deals, rows), deals.won[rows]
    deal = row_numbers(starts)
    wins, ones = np.bincount(deal, won), np.full(len(rows), _SHIFT)
    inputs = np.insert(np.array([strengths, log_odds, ones, -ones], np.float32), starts[1:], 0, axis=1)
    targets = np.insert(won / wins[deal].clip(1), starts[1:], wins == 0).astype(np.float32)
    weights = SoftmaxLoss(starts + np.arange(len(starts)), targets).fit(inputs, _START, pull=3)[0].tolist()
    return [round(weight, 4) for weight in (KEPT * weights[0], KEPT * weights[1], _SHIFT * (weights[2] - weights[3]))]
