"""The few items most worth asking a newcomer to rate: widely known, divisive, and known to different people."""

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.naming import nameable, percent
from whyrec.explain.rating import RatingTable
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import policy_for
from whyrec.ranking.rerank import DECIMALS
from whyrec.ranking.resolve import resolve
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.runtime.arrays import Floats, Mask, row_numbers, row_of, with_values
from whyrec.sources.base import SMALLEST_CROWD

FADING = 0.5  # what a user still counts for, after each earlier question that they could answer


def ask_about(engine: Engine, table: RatingTable, query: Query) -> Result:
    """A question is worth the share of users who could answer it, times the variance of their answers."""
    if query.similar_to is not None:
        raise QueryError("Questions are chosen for a person. Leave `similar_to` out.")
    corpus, ratings = engine.corpus, table.by_item
    request = resolve(corpus, query, engine.overlay)
    policy, block = policy_for(corpus, request, engine.rules), request.block
    counted = (np.bincount(ratings.indices, minlength=len(corpus.users)) > 0) & block.others(corpus)
    weights = counted / (int(counted.sum()) or 1)

    rated, raters = with_values(ratings, np.ones(ratings.nnz)), counted.astype(float)
    counts = rated @ raters
    means = ratings @ raters / counts.clip(1)
    squares = with_values(ratings, (ratings.data - means[row_numbers(ratings.indptr)]) ** 2)
    worths = squares @ weights
    allowed = ~policy.removed() & nameable(engine) & (counts >= SMALLEST_CROWD) & (worths.round(DECIMALS) > 0)
    known = block.histories.item[block.histories.held]
    allowed[known] = False
    weights = weights * FADING ** rated[known].sum(axis=0, dtype=float).clip(max=query.k)

    picks: list[Pick] = []
    while allowed.any() and len(picks) < query.k:
        scores = squares @ weights
        item = int(np.where(allowed, scores, -1).argmax())
        score, title = round(float(scores[item]), DECIMALS), corpus.items.title(item)
        parts = () if query.explain == "score" else _parts(table, counted, item, worths, score)
        why = Reason("total", None, score, title, parts)
        picks.append(Pick(corpus.items.ids[item], title, len(picks) + 1, score, why))
        allowed[item] = False
        weights[row_of(ratings, item)[0]] *= FADING
    notes = [*request.notes, *policy.notes]
    if len(picks) < query.k:
        notes.append(
            f"The list has {len(picks):,} of the {query.k:,} asked for. No other {corpus.words.item} that the rules "
            f"allow is new to the asker, and was rated by {SMALLEST_CROWD} or more {corpus.words.users} who differ."
        )
    return Result(tuple(picks), tuple(notes))


def _parts(table: RatingTable, counted: Mask, item: int, worths: Floats, score: float) -> tuple[Reason, ...]:
    users, given = table.of(item)
    given, everyone, words = given[counted[users]], int(np.count_nonzero(counted)), table.corpus.words
    good = int(np.count_nonzero(given >= table.good))
    facts = {"users": len(given), "of": everyone, "spread": round(float(given.std()), 2)}
    split = f"their ratings spread by {facts['spread']:.1f} points"
    if min(good, len(given) - good) >= SMALLEST_CROWD:
        split += f": {good:,} gave it {table.good:g} or more, and {len(given) - good:,} lower"
    text = f"{percent(len(given) / everyone)} of {words.users} have rated it, and {split}"
    worth = round(float(worths[item]), DECIMALS)
    overlap = Reason("rule", "overlap", score - worth, "Many of them could answer an earlier question")
    return Reason("users", None, worth, text, facts=facts), *[overlap] * (score < worth)
