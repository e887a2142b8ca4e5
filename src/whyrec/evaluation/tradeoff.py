"""Accuracy against aggregate diversity, for every method of the dial and for the re-rankers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from whyrec.batch.workers import Runner
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.evaluation.questions import Question
from whyrec.evaluation.rerankers import FiveD, rerank
from whyrec.evaluation.results import Curve, Point, Tradeoff
from whyrec.explain.why import unfiltered
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, Ints, Mask, scramble
from whyrec.runtime.progress import Progress
from whyrec.validation import variety
from whyrec.validation.ranking_metrics import ranking_metrics

SETTINGS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
DEPTHS = (1.5, 3, 6, 12, 30)  # how many lists' worth of items lie above a re-ranker's threshold, on average
CELLS = 10_000_000  # the most scores held; a large catalogue is judged on fewer askers
FEWEST_ASKERS = 200


def score_tradeoff(
    engine: Engine,
    questions: Sequence[Question],
    progress: Progress,
    settings: Sequence[float] = SETTINGS,
    depths: Sequence[float] = DEPTHS,
    cells: int = CELLS,
) -> Tradeoff | None:
    """None if the blend lists nothing."""
    corpus, count = engine.corpus, len(questions)
    chosen = np.argsort(scramble(2, np.arange(count))[:count])[: max(cells // len(corpus.items), FEWEST_ASKERS)]
    questions = [questions[at] for at in np.sort(chosen)]
    turns = [("", 0.0), *((name, setting) for name in engine.blend.dials for setting in settings)]
    lists = {turn: [np.zeros(0, int)] * len(questions) for turn in turns}
    scores = np.zeros((len(questions), len(corpus.items)), np.float32)
    eligible = np.zeros(scores.shape, bool)
    queries = [question.query for question in questions]
    runner = Runner(engine, progress=progress)
    for row, turned in enumerate(runner.map(partial(_turned, turns), queries, "Turning the dial")):
        by_turn, scores[row], eligible[row] = turned
        for turn, listed in zip(turns, by_turn, strict=True):
            lists[turn][row] = listed
    if not eligible.any():
        return None

    def point(setting: float, own: Sequence[Ints]) -> Point:
        return _point(setting, own, questions, corpus)

    curves = [Curve(name, "dial", [point(at, lists[name, at]) for at in settings]) for name in engine.blend.dials]
    for name, by_threshold in _reranked(corpus, questions, scores, eligible, depths).items():
        curves.append(Curve(name, "reranker", [point(*pair) for pair in by_threshold.items()]))
    return Tradeoff(len(questions), point(0.0, lists[turns[0]]), curves)


def _turned(
    turns: Sequence[tuple[str, float]], engine: Engine, queries: Sequence[Query]
) -> Iterator[tuple[list[Ints], Floats, Mask]]:
    """The list at each turn of the dial; and at the first, every item's score and whether it may be listed."""
    size = len(engine.corpus.items)
    for query in queries:
        lists: list[Ints] = [np.zeros(0, int)] * len(turns)
        scores, eligible = np.zeros(size, np.float32), np.zeros(size, bool)
        with suppress(QueryError):  # as elsewhere, a refused question scores 0
            for at, ranking in enumerate(engine.dialled(query, turns)):
                lists[at] = ranking.listed
                if not at:
                    scores[:], eligible[:] = ranking.scores, ranking.supported & unfiltered(ranking)
        yield lists, scores, eligible


def _reranked(
    corpus: Corpus, questions: Sequence[Question], scores: Floats, eligible: Mask, depths: Sequence[float]
) -> dict[str, dict[float, list[Ints]]]:
    """By re-ranker and falling threshold, every question's list."""
    k, five_d, offered = questions[0].query.k, FiveD.of(scores), scores[eligible]
    shares = (1 - np.array(depths) * k * len(questions) / len(offered)).clip(0)
    thresholds = dict.fromkeys(np.quantile(offered, shares).round(5).tolist())
    wins = np.bincount(corpus.deals.partner[corpus.deals.won], minlength=len(corpus.items))
    rarity = -(corpus.taker_counts + wins).astype(float)
    lists: dict[str, dict[float, list[Ints]]] = {name: {at: [] for at in thresholds} for name in ("RPR", "RCC", "5D")}
    for own, allowed in zip(scores, eligible, strict=True):
        above = allowed & (own > min(thresholds))
        items = np.flatnonzero(above if np.count_nonzero(above) >= k else allowed)
        for by_threshold, merit in zip(lists.values(), (-own, rarity, five_d(own)), strict=True):
            for threshold, listed in by_threshold.items():
                listed.append(items[rerank(own[items], merit[items], threshold, k)])
    return lists


def _point(setting: float, lists: Sequence[Ints], questions: Sequence[Question], corpus: Corpus) -> Point:
    ids, k = corpus.items.ids, questions[0].query.k
    named = [[ids[at] for at in listed.tolist()] for listed in lists]
    metrics = ranking_metrics(named, [question.answers for question in questions], k, len(ids))
    shown = variety.exposure(lists, len(ids))
    accuracy = float(metrics["hit_ratio"].mean()), float(metrics["ndcg"].mean())
    return Point(setting, *accuracy, int(np.count_nonzero(shown)), variety.list_distance(shown, len(lists), k))
