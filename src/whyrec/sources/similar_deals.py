"""Who won the past deals that are most like this one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Self, cast

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.needs import Need
from whyrec.corpus.replay import Replayed, replay
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, row_numbers, sparse
from whyrec.sources.base import Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.deal_likeness import AGE, CROWD, STALE, Asked, Aspect, PastDeals, asked_by
from whyrec.sources.needs_base import lacks_deals
from whyrec.sources.newcomers import RecordSource, usual_standing
from whyrec.sources.precedent_wording import Precedents

MOST_DEALS = 50_000  # the latest, so that a request's time is bounded
LESSONS, LESSON_DEALS, LESSON_STEPS = 500, 2500, 12  # replayed requests, the deals that each sees, and their moments
FLOOR = 0.05  # of an even share of the votes; less is next to no evidence
PULL = 3.0
LOSS: Aspect = ("loss", "")  # its weight is the log of what a lost deal counts beside a won one
_START = {"same": 1, "kin": 2, "close kin": 0.5, "near": 0.8, "meaning": 3, "name": 1.5, "loss": -1}
_START |= {AGE[0]: 1.5, STALE[0]: 0.3, CROWD[0]: 0.3}


_Voters = tuple[Ints, Ints, Ints]  # by row: its deal, its partner, and whether it won


class _Ballot(NamedTuple):
    past: PastDeals
    aspects: dict[Aspect, Floats]
    votes: Floats  # by row of the deals
    scores: Floats  # by partner


@dataclass(frozen=True)
class SimilarDeals(RecordSource[Options]):
    """Each past deal votes for its partners, with the exponential of its likeness to the request.

    Likeness is a weighted sum of aspects. The weights come from replaying past deals, as in neighbourhood components
    analysis (Goldberger and others, 2004). The score is the log of a partner's share of the votes.

    The aspects are shared values, with texts compared by runs of 3 to 5 letters; kindred values, which the same
    partners pursue; the gap between numbers' logarithms; the meaning of texts, with a `text_model`; the buyer; and the
    deal's age and number of partners. The latest 50,000 deals vote.
    """

    weights: dict[str, float]  # by aspect, as `how:field`

    name = "similar_deals"
    topic = "precedents"
    axes, anonymity = RecordSource.axes, "never"  # one deal may carry a score
    heading = "Won similar {deals}"
    scaling = "own"
    default_weight = 1.0
    least_weight = 0.1

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_deals(data) or (None if data.corpus.deals.attributes.fields else "deals with attributes")

    @classmethod
    def learn(cls, data: Training, settings: Options) -> Self:
        corpus = data.corpus
        first = max(len(corpus.deals) * 3 // 10, len(corpus.deals) - 16 * LESSONS)
        weights = _learned(corpus, replay(corpus, first, LESSONS, LESSON_STEPS))
        return cls(corpus, settings, weights, standing=usual_standing(corpus))

    @cached_property
    def _past(self) -> Callable[[int], PastDeals]:
        return lru_cache(2)(partial(PastDeals, self.corpus, most=MOST_DEALS))

    def _weight(self, aspect: Aspect) -> float:
        return self.weights.get(":".join(aspect), _START[aspect[0]])

    def _ballot(self, asked: Asked, erased: Ints) -> _Ballot:
        past = self._past(asked.need.visible)
        if not (aspects := dict(past.aspects(asked)) if len(past) else {}):
            return _Ballot(past, aspects, np.zeros(len(past.partner)), np.zeros(len(self.corpus.items)))
        likeness = sum(self._weight(aspect) * own for aspect, own in (aspects | past.standing).items())
        by_deal = np.exp(likeness - np.max(likeness), dtype=np.float64) * ~np.isin(past.user, erased)
        votes = by_deal[past.deal_of] * np.where(past.won, 1, np.exp(self._weight(LOSS)))
        shares = np.bincount(past.partner, votes, len(self.corpus.items)) / max(votes.sum(), 1e-300)
        return _Ballot(past, aspects, votes, np.log1p(shares * np.count_nonzero(shares) / FLOOR))

    def _ballot_of(self, block: RequestBlock, row: int = 0) -> _Ballot:
        """That of a single request is kept for its reasons."""
        source, ballot = block.begun.get(self.name, (None, None))
        if source is not self:
            ballot = self._ballot(asked_by(self.corpus, block.needs[row], block.users[row], block.buyer), block.erased)
            block.begun[self.name] = self if len(block) == 1 else None, ballot
        return cast(_Ballot, ballot)

    def score_need(self, need: Need) -> Floats:
        return self._ballot(Asked(need), np.zeros(0, int)).scores

    def earned(self, block: RequestBlock, row: int) -> Floats:
        return self._ballot_of(block, row).scores

    def explain_earned(self, block: RequestBlock, items: Ints) -> list[Terms]:
        past, aspects, votes, scores = self._ballot_of(block)
        told, explained = self.precedents(block), []
        for item in items.tolist():
            rows = self.corpus.deals.rows_of(item, past.rows.stop) - past.rows.start
            rows = rows[rows >= 0] if aspects else rows[:0]
            values = votes[rows] * scores[item] / max(votes[rows].sum(), 1e-300)
            say, noun = partial(told.one, rows), self.corpus.words.deal
            explained.append(Terms("feature", values, say, headline=told.headline(rows), noun=noun))
        return explained

    def precedents(self, block: RequestBlock) -> Precedents:
        past, aspects, _, _ = self._ballot_of(block)
        return Precedents(self.corpus, block, past, aspects, {aspect: self._weight(aspect) for aspect in aspects})


def _learned(corpus: Corpus, lessons: list[Replayed]) -> dict[str, float]:
    """The weights under which the winners get the largest shares of the votes."""
    from scipy.optimize import minimize

    past_at = lru_cache(1)(partial(PastDeals, corpus, most=LESSON_DEALS))
    steps: dict[int, list[tuple[Replayed, dict[Aspect, Floats]]]] = {}
    pasts: dict[int, _Voters] = {}
    for lesson in (lesson for lesson in lessons if lesson.need.visible):
        past = past_at(lesson.need.visible)
        if aspects := dict(past.aspects(asked_by(corpus, lesson.need, lesson.user))):
            steps.setdefault(lesson.need.visible, []).append((lesson, aspects | past.standing))
            pasts.setdefault(lesson.need.visible, (past.deal_of, past.partner, past.won))
    order = sorted({aspect for step in steps.values() for _, aspects in step for aspect in aspects})
    costs = [_cost_of(steps.pop(visible), order, voters) for visible, voters in pasts.items()]
    start = np.array([_START[how] for how, _ in (*order, LOSS)], float)

    def cost(weights: Floats) -> tuple[float, Floats]:
        losses, slopes = zip(*(own(weights) for own in costs), strict=True)
        return sum(losses) + PULL / 2 * np.sum((weights - start) ** 2), sum(slopes) + PULL * (weights - start)

    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 25}).x if costs else start
    return {":".join(aspect): round(weight, 2) for aspect, weight in zip((*order, LOSS), best.tolist(), strict=True)}


def _cost_of(
    step: list[tuple[Replayed, dict[Aspect, Floats]]], order: list[Aspect], voters: _Voters
) -> Callable[[Floats], tuple[float, Floats]]:
    """For requests that see the same deals: from the weights to the loss and its gradient."""
    deal, partner, won = voters
    partners, column = np.unique(partner, return_inverse=True)
    shape, absent = (int(deal[-1]) + 1, len(partners)), np.zeros(deal[-1] + 1, np.float32)
    wins, losses = (sparse(np.ones(side.sum()), deal[side], column[side], shape).T for side in (won, ~won))
    table = np.array([np.transpose([aspects.get(aspect, absent) for _, aspects in step]) for aspect in order])
    table = table.astype(np.float32).reshape(len(order), -1)
    winners = [np.flatnonzero(np.isin(partners, lesson.winners)) for lesson, _ in step]
    right = np.concatenate(winners), row_numbers(np.cumsum([0, *map(len, winners)]))
    # A deal with many winners counts for more, but far from in proportion.
    worth = np.array([len(lesson.winners) ** -0.75 for lesson, _ in step])[right[1]]

    def cost(weights: Floats) -> tuple[float, Floats]:
        likeness = (weights[:-1].astype(np.float32) @ table).reshape(shape[0], len(step))
        votes, loss = np.exp((likeness - likeness.max(axis=0)).clip(-40)), np.float32(np.exp(min(weights[-1], 5)))
        lost = loss * (losses @ votes)
        totals = wins @ votes + lost
        shares = totals / (every := totals.sum(axis=0))
        floored, by_share = shares[right] + FLOOR / len(partners), np.zeros_like(shares)
        by_share[right] = -worth / floored
        by_total = (by_share - (by_share * shares).sum(axis=0)) / every
        by_likeness = (wins.T @ by_total + loss * (losses.T @ by_total)) * votes
        return float(-worth @ np.log(floored)), np.append(table @ by_likeness.ravel(), np.sum(by_total * lost))

    return cost
