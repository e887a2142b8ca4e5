"""From served lists to rows of figures."""

from collections.abc import Sequence

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.evaluation.contenders import Served
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Row
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.runtime.arrays import Floats, Ints, with_values
from whyrec.training.validation_sets import LIKED
from whyrec.validation import variety
from whyrec.validation.bootstrap import estimate, paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics


def score_lists(
    served: Sequence[Served],
    questions: Sequence[Question],
    corpus: Corpus,
    settings: EvaluationSettings,
    for_deals: bool,
) -> list[Row]:
    """`served` starts with the blend."""
    ids, answers = corpus.items.ids, [question.answers for question in questions]
    catalogue = len(set(ids).union(*answers))
    measured = [
        ranking_metrics([[ids[at] for at in listed] for listed in own.lists], answers, settings.k, catalogue)
        for own in served
    ]
    values = np.array([values for own in measured for values in own.values()])
    means = resampled_means(values, settings.seed).reshape(len(served), len(measured[0]), -1)
    resampled = [dict(zip(measured[0], own, strict=True)) for own in means]
    varieties = _varieties(served, questions, corpus, settings.k, for_deals)
    return [
        Row(
            name=own.contender.name,
            role=own.contender.role,
            source=own.contender.source,
            ranking={metric: estimate(row) for metric, row in by_metric.items()},
            variety=varied,
            blend_lead=paired(resampled[0]["ndcg"], by_metric["ndcg"]),
            empty_lists=sum(not len(listed) for listed in own.lists),
            same_as_blend=all(map(np.array_equal, own.lists, served[0].lists)),
        )
        for own, by_metric, varied in zip(served, resampled, varieties, strict=True)
    ]


def _varieties(
    served: Sequence[Served], questions: Sequence[Question], corpus: Corpus, k: int, for_deals: bool
) -> list[dict[str, float | None]]:
    # Items are alike by their attributes or, where they have none, by who took them.
    described = corpus.items.attributes.matrix
    sets = with_values(described, np.ones(described.nnz)) if described.nnz else corpus.takers
    distances = np.full((len(questions), len(served), 2), np.nan)
    for at, question in enumerate(questions if sets.nnz else ()):
        lists = [own.lists[at] for own in served]
        distances[at] = variety.diversity_and_surprise(sets, lists, _liked(corpus, question.query.user))
    deals, size = corpus.deals, len(corpus.items)
    demand = (
        (np.bincount(deals.partner[deals.won], minlength=size), int(deals.won.sum()))
        if for_deals
        else (corpus.taker_counts, corpus.active_users)
    )
    exposures = [variety.exposure(own.lists, size) for own in served]
    return [
        {
            "distinct_items": int(np.count_nonzero(shown)),
            "list_distance": variety.list_distance(shown, len(questions), k),
            "gini": variety.gini(shown),
            "diversity": _mean(distances[:, at, 0]),
            "novelty": variety.novelty(shown, *demand),
            "surprise": _mean(distances[:, at, 1]),
        }
        for at, shown in enumerate(exposures)
    ]


def _liked(corpus: Corpus, user: str | None) -> Ints:
    past = corpus.histories.take(np.array([-1 if user is None else corpus.users.place(user)]))
    liked: Ints = past.item[past.held & (past.strength >= LIKED)]
    return liked


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
