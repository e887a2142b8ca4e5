"""Train item vectors to name what follows a cut in a history, by AdaGrad on a sampled softmax.

Every draw is keyed by ids, so that one more event or user changes the vectors only a little.
"""

from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.runtime.arrays import Floats, Ints, row_numbers, scramble
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import Mix, dense_mix
from whyrec.runtime.parallel import one_blas_thread

TIMED_CUTS, UNTIMED_CUTS = 32, 4  # in one history and sweep; without an order, each sweep cuts it anew
LATEST = 100  # items before a cut that count
RIVALS = 320  # items, shared by a batch, that stand for the catalogue
LARGEST_BATCH, FEWEST_BATCHES = 1024, 64
RATE, DROPOUT = 0.1, 0.3
MASKS = 1024
CUT_WORK = 50  # a cut costs about as much as this many of its items
WORK, MOST_SWEEPS, FEWEST_SWEEPS = 8e7, 20, 4


class Cuts(NamedTuple):
    """Places in the histories: the items from `start` to `cut` predict those from there to `end`."""

    start: Ints
    cut: Ints
    end: Ints


def _cuts(corpus: Corpus, starts: Ints) -> Cuts:
    lengths = np.diff(starts).astype(np.int64)
    strides = np.maximum(-(-lengths // (TIMED_CUTS if corpus.span_days else UNTIMED_CUTS)), 1)
    counts = np.append(0, (-(-(lengths - 1).clip(0) // strides)).cumsum())
    user = row_numbers(counts)
    start = starts[user].astype(np.int64)
    end = start + lengths[user] - (np.arange(len(user)) - counts[user]) * strides[user]
    return Cuts(start, np.maximum(end - strides[user], start + 1), end)


def affordable_sweeps(corpus: Corpus) -> int:
    start, cut, end = _cuts(corpus, corpus.histories.starts)
    work = int((CUT_WORK + np.minimum(cut - start, LATEST) + 4 * (end - cut)).sum())
    return int(np.clip(WORK // max(work, 1), FEWEST_SWEEPS, MOST_SWEEPS))


def _keys(entities: Entities) -> Ints:
    return np.array([crc32(id_.encode(errors="replace")) for id_ in entities.ids], np.int64)


@dataclass
class _Vectors:
    values: Floats  # items × factors
    gradient: Floats
    squares: Floats  # by item, of its gradients so far
    touched: Ints  # by item, the last batch that had a gradient for it
    moved: Ints  # and the last that moved it

    @staticmethod
    def of(values: Floats) -> "_Vectors":
        never = np.zeros(len(values), np.int64)
        return _Vectors(values.copy(), np.zeros_like(values), np.full(len(values), 0.01), never, never.copy())


def train(corpus: Corpus, factors: int, ridge: float, sweeps: int, memory: float) -> tuple[Floats, Floats]:
    """Each item's vector as a cause, and as an effect."""
    past = corpus.histories.only(np.flatnonzero(corpus.histories.strength > 0))
    liked, items = np.unique(past.item, return_inverse=True)
    user_keys, item_keys = _keys(corpus.users)[past.row], _keys(corpus.items)[liked]
    strengths = (past.strength / past.strength.mean()).astype(np.float32)
    demand = np.bincount(items, strengths) + 1
    chances = np.minimum(RIVALS * np.sqrt(demand) / np.sqrt(demand).sum(), 1)
    biases, rival_biases = np.log(demand).astype(np.float32), np.log(demand / chances).astype(np.float32)

    first = ((scramble(item_keys[:, None], np.arange(factors)) - 0.5) * 0.17).astype(np.float32)
    causes, effects = _Vectors.of(first), _Vectors.of(first)
    masks = ((scramble(np.arange(MASKS)[:, None] * factors + np.arange(factors)) > DROPOUT) / (1 - DROPOUT)).astype("f")
    cuts, moment = _cuts(corpus, past.starts), np.unique(past.first, return_inverse=True)[1]
    moment = np.unique(past.row * (moment.max() + 1.0) + moment, return_inverse=True)[1]
    count = max(min(FEWEST_BATCHES, len(cuts.cut) // 64), 8 * round(len(cuts.cut) / LARGEST_BATCH / 8), 1)
    places, batch = np.full(len(liked), -1), 0
    with one_blas_thread:
        for sweep in range(sweeps):
            draws = scramble(sweep, user_keys, item_keys[items])
            order = np.argsort(moment + draws, kind="stable")  # ties in time fall at random
            own, worth = items[order], strengths[order]
            weights = worth * (draws[order] * 2**20 % 1 > DROPOUT)
            lots = scramble(sweep, user_keys[cuts.start], cuts.end - cuts.start)[: len(cuts.cut)] * count
            by_lot = lots.argsort(kind="stable")
            for rows in np.split(by_lot, lots[by_lot].searchsorted(np.arange(1, count))):
                batch += 1
                these, mask = Cuts(*(side[rows] for side in cuts)), masks[(lots[rows] % 1 * MASKS).astype(int)]
                mix = Mix(*_inputs(these.start, these.cut, own, weights, float(memory)))
                profiles = dense_mix(mix, causes.values) * mask
                rivals = np.flatnonzero(scramble(batch, item_keys) < chances)
                odds = profiles @ effects.values[rivals].T
                odds += rival_biases[rivals]
                np.exp(odds.clip(-30, 30, out=odds), out=odds)
                places[rivals] = np.arange(len(rivals))
                _clear_own(these.start, these.end, own, places, odds)
                places[rivals] = -1
                pulls, shares = _targets(
                    *these[1:], own, worth, biases, profiles, odds.sum(axis=1), batch, *_arrays(effects)
                )
                effects.gradient[rivals] += odds.T @ (profiles * shares)
                effects.touched[rivals] = batch
                pulls += odds @ effects.values[rivals] * shares
                _spread(*mix, pulls * mask, batch, causes.gradient, causes.touched)
                for side in (causes, effects):
                    _step(batch, ridge / count, *_arrays(side), side.squares, side.moved)
    every = np.zeros((2, len(corpus.items), factors), np.float32)
    every[:, liked] = [side.values * (side.moved > 0)[:, None] for side in (causes, effects)]
    return every[0], every[1]


def _arrays(side: _Vectors) -> tuple[Floats, Floats, Ints]:
    return side.values, side.gradient, side.touched


@kernel()
def _inputs(starts: Ints, cuts: Ints, items: Ints, weights: Floats, memory: float) -> tuple[Ints, Ints, Floats]:
    """Each cut's latest items, with weights whose squares add up to 1."""
    spans, held = np.zeros(len(cuts) + 1, np.int64), 0
    rows, shares = np.empty(len(cuts) * LATEST, np.uint32), np.empty(len(cuts) * LATEST, np.float32)
    for row, cut in enumerate(cuts):
        squares = 0.0
        for at in range(max(starts[row], cut - LATEST), cut):
            if weights[at]:
                rows[held], shares[held] = items[at], weights[at] / (1 + (cut - 1 - at) / memory if memory else 1)
                squares += shares[held] ** 2
                held += 1
        for at in range(spans[row], held):
            shares[at] /= np.sqrt(squares)
        spans[row + 1] = held
    return spans, rows[:held], shares[:held]


@kernel()
def _clear_own(starts: Ints, ends: Ints, items: Ints, places: Ints, odds: Floats) -> None:
    """What a user has already is no rival."""
    for row in range(len(odds)):
        for at in range(starts[row], ends[row]):
            if places[items[at]] >= 0:
                odds[row, places[items[at]]] = 0


@kernel(fastmath=True)
def _targets(
    cuts: Ints,
    ends: Ints,
    items: Ints,
    worth: Floats,
    biases: Floats,
    profiles: Floats,
    rival_odds: Floats,
    batch: int,
    effects: Floats,
    gradient: Floats,
    touched: Ints,
) -> tuple[Floats, Floats]:
    """Add the right answers' gradient. Gives their part in each profile's, and what turns a rival's odds into its."""
    pulls, shares = np.zeros_like(profiles), np.zeros((len(profiles), 1), np.float32)
    for row in range(len(profiles)):
        profile, pull = profiles[row], pulls[row]
        for at in range(cuts[row], ends[row]):
            effect, own, score = effects[items[at]], gradient[items[at]], biases[items[at]]
            for factor in range(len(profile)):
                score += profile[factor] * effect[factor]
            share = np.float32(worth[at] / (np.exp(min(max(score, -30), 30)) + rival_odds[row]))
            error, touched[items[at]] = -share * rival_odds[row], batch
            shares[row, 0] += share
            for factor in range(len(profile)):
                pull[factor] += error * effect[factor]
                own[factor] += error * profile[factor]
    return pulls, shares


@kernel(fastmath=True)
def _spread(
    spans: Ints, rows: Ints, weights: Floats, pulls: Floats, batch: int, gradient: Floats, touched: Ints
) -> None:
    for row in range(len(pulls)):
        pull = pulls[row]
        for at in range(spans[row], spans[row + 1]):
            own, weight, touched[rows[at]] = gradient[rows[at]], weights[at], batch
            for factor in range(len(pull)):
                own[factor] += weight * pull[factor]


@kernel(fastmath=True)
def _step(
    batch: int, ridge: float, values: Floats, gradient: Floats, touched: Ints, squares: Floats, moved: Ints
) -> None:
    """An item pays the penalty for all the batches since it last moved."""
    for item in range(len(values)):
        if touched[item] == batch:
            own, slope, total = values[item], gradient[item], np.float32(0)
            for factor in range(len(own)):
                total += slope[factor] * slope[factor]
            squares[item] += total / len(own)
            rate = np.float32(RATE / np.sqrt(squares[item]))
            kept, moved[item] = np.float32(1 / (1 + rate * ridge * (batch - moved[item]))), batch
            for factor in range(len(own)):
                own[factor], slope[factor] = (own[factor] - rate * slope[factor]) * kept, 0
