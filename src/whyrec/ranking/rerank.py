"""From the sources' lines to a list: the dial, the rules' own lines, the filters and the caps."""

import numpy as np

from whyrec.errors import QueryError, suggestion
from whyrec.query import Query
from whyrec.ranking import dae
from whyrec.ranking.blend import Blend
from whyrec.ranking.combine import Line
from whyrec.ranking.dial import DialMethod, dial_lines
from whyrec.ranking.policy import Adjustment, Policy
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.resolve import Request
from whyrec.ranking.spreading import spreading
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel

DECIMALS = 5  # float32 noise lies below this, so items with equal evidence tie, and go by id


def reads_every_score(query: Query, policy: Policy) -> bool:
    return bool(query.diversity or query.spread or policy.pins or policy.promotes or query.min_score is not None)


def rerank(blend: Blend, request: Request, policy: Policy, lines: list[Line], candidates: Ints) -> Ranking:
    """The lines are by candidate. If the request `reads_every_score`, every item must be one."""
    query, corpus = request.query, policy.corpus
    scores, supported = np.zeros(len(candidates)), np.zeros(len(candidates), bool)
    if lines:
        _add_up(np.array([line.values for line in lines]), scores, supported)
    if policy.vouched is not None:
        supported |= policy.vouched[candidates]
    adjustments = []
    if query.diversity:  # it weighs the sources' evidence, which a log of a chance would drown
        adjustments += dial_lines(dial_of(blend, query.dial), corpus, query, request.block, scores)
    adjustments += policy.boosts
    for adjustment in (*policy.forecast, *adjustments):
        scores += adjustment.values[candidates]
    for boost in policy.boosts:
        supported |= boost.values[candidates] > 0
    if query.spread:
        adjustments.append(_spreading(request, policy, scores))
        scores += adjustments[-1].values
    if policy.promotion:
        adjustments.append(policy.promoting(scores))
        scores += adjustments[-1].values
    if policy.pins:
        adjustments.append(policy.pinning(scores))
        scores += adjustments[-1].values
    supported[policy.placed] = True
    scores = scores.round(DECIMALS)
    eligible, low = supported & ~policy.removed()[candidates], policy.under(query.min_score, scores)
    if low:
        eligible &= ~low[0].items
    listed, capped = policy.top(candidates[eligible], scores[eligible], query.k)
    adjustments, removals = policy.forecast + adjustments, policy.removals + low + capped
    return Ranking(request, policy, candidates, lines, adjustments, scores, supported, removals, listed)


@kernel()
def _add_up(table: Floats, scores: Floats, supported: Mask) -> None:
    for values in table:
        for at in range(len(values)):
            scores[at] += values[at]
            supported[at] |= values[at] > 0


def dial_of(blend: Blend, name: str) -> DialMethod:
    if name == dae.NAME and name not in blend.dials:
        raise QueryError(f"The dae dial needs the DAE models, and this model has none. {dae.HOW_TO_TRAIN}")
    if name not in blend.dials:
        advice = suggestion(name, list(blend.dials)) if blend.dials else "Fit the model again."
        raise QueryError(f"This model has no dial {name!r}. {advice}")
    return blend.dials[name]


def _spreading(request: Request, policy: Policy, scores: Floats) -> Adjustment:
    query, block, past = request.query, request.block, request.block.histories
    had = past.item[past.held & (block.offer == "new" and not block.needs)]
    unlisted = np.concatenate((request.hidden, request.dismissed, had))
    return spreading(policy.corpus, query.spread or "", query.spread_strength, scores.round(DECIMALS), unlisted)
