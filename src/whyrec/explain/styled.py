"""Lists and ledgers, in the request's style."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from whyrec.explain.styles import chain, dae, lime, neighbours, opinions, precedents, rules, tags, tree
from whyrec.explain.styles.base import Explainer
from whyrec.query import Query, Style
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.worth_a_look import worth_a_look
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.runtime.arrays import Ints, largest

EXPLAINERS: dict[Style, type[Explainer]] = {
    "neighbours": neighbours.NeighboursExplainer,
    "rules": rules.RulesExplainer,
    "tags": tags.TagsExplainer,
    "precedents": precedents.PrecedentsExplainer,
    "opinions": opinions.OpinionsExplainer,
    "lime": lime.LimeExplainer,
    "global": tree.TreeExplainer,
    "dae": dae.DaeExplainer,
    "chain": chain.ChainExplainer,
}


def lists(engine: Engine, query: Query, users: Iterable[str] | None = None, brief: bool = False) -> Iterator[Result]:
    """The query's list, or its list for each of the users."""
    queries = [query] if users is None else (query.model_copy(update={"user": user}) for user in users)
    is_request = bool(query.needs or query.text)
    for ranking in engine.rank_all(
        queries, engine.every_item if query.style or is_request else None
    ):  # they look further
        result = engine.result(ranking, ledgers(engine, ranking, ranking.listed, brief))
        if is_request and len(new := worth_a_look(ranking)):
            result = replace(result, newcomers=tuple(_apart(engine, ranking, new, brief)))
        yield result


def _apart(engine: Engine, ranking: Ranking, items: Ints, brief: bool) -> Iterator[Pick]:
    """Each with the rank that it would have in a longer list."""
    allowed = np.flatnonzero(ranking.supported & ~ranking.policy.removed())
    order = allowed[largest(ranking.scores[allowed], len(allowed))].tolist()
    for item, why in zip(items.tolist(), ledgers(engine, ranking, items, brief), strict=True):
        yield Pick(engine.corpus.items.ids[item], why.text, order.index(item) + 1, why.value, why)


def recommend(engine: Engine, query: Query, brief: bool = False) -> Result:
    return next(lists(engine, query, brief=brief))


def ledgers(engine: Engine, ranking: Ranking, items: Ints, brief: bool = False) -> list[Reason]:
    query = ranking.request.query
    plain = engine.ledgers(ranking, items, query.explain, brief)
    if query.style is None:
        return plain
    explainer = EXPLAINERS[query.style](engine, ranking, items)
    return [replace(why, parts=(*why.parts, explainer.explain(at, int(items[at])))) for at, why in enumerate(plain)]
