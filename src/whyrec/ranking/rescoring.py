"""Score many variants of one asker, more quickly than by ranking each."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from whyrec.ranking.blend import situation_of
from whyrec.ranking.chance_wording import WORDED
from whyrec.ranking.dial import RULES, shifts
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Floats, Mask
from whyrec.sources.base import RequestBlock, UnavailableError


def rescore(engine: Engine, ranking: Ranking, askers: RequestBlock) -> Floats:
    """Rows × items: the scores that variants of a ranking's asker get under its weights, boosts and dials.

    It knows nothing of filters and pins, so check a claim with `Engine.rank`.
    """
    query, forecasts = ranking.request.query, {}
    scores, together = _scored_together(engine, ranking, askers)
    for row in np.flatnonzero(~together):  # these may need other weights, or a fallback
        _, policy, lines, _ = engine.evidence_for(replace(ranking.request, asker=askers.take(np.array([row]))))
        scores[row], forecasts[row] = sum(line.values for line in lines), policy.forecast
    if query.diversity:
        scores += sum(shifts(engine.dial(query.dial), engine.corpus, query, askers, scores))
    for row, forecast in forecasts.items():
        scores[row] += sum(line.values for line in forecast)
    for adjustment in ranking.adjustments:
        if adjustment.rule not in ("pin", "spread", *RULES, *WORDED):
            scores += adjustment.values
    for at, own in enumerate(scores if query.spread else ()):
        own += engine.spreading(ranking.request, askers.take(np.array([at])), own).values
    return scores


def _scored_together(engine: Engine, ranking: Ranking, askers: RequestBlock) -> tuple[Floats, Mask]:
    """The sums of the sources' lines for the askers whom the weights for a history suit, and who those are."""
    query, scores = ranking.request.query, np.zeros((len(askers), len(engine.corpus.items)), np.float32)
    together = askers.histories.matrix(askers.histories.strength != 0, scores.shape[1]).sum(axis=1) > 0
    together &= situation_of(ranking.request.asker) == "history" and askers.offer == "new" and not askers.needs
    together &= not query.worth
    if together.any():
        group, spoke = askers.take(np.flatnonzero(together)), np.zeros(np.count_nonzero(together), bool)
        sums, lacking = scores[together], group.lacking()
        for name, weight in engine.blend.steered_each(group, {**engine.factors, **query.weights}).items():
            source = engine.sources[name]
            if not lacking[source.reading(group)]:
                with suppress(UnavailableError):
                    values = weight * engine.blend.scales[name](source.score(group))
                    sums += values
                    spoke |= source.reads == "history" and values.any(axis=1)
        scores[together] = sums
        together[together] = spoke
    return scores, together
