"""Lists and ledgers, in the request's style."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from whyrec.explain.styles import chain, dae, lime, neighbours, opinions, precedents, rules, tags, tree
from whyrec.explain.styles.base import Explainer
from whyrec.query import Query, Style
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.result import Result
from whyrec.runtime.arrays import Ints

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
    for ranking in engine.rank_all(queries, engine.every_item if query.style else None):  # a style looks further
        yield engine.result(ranking, ledgers(engine, ranking, ranking.listed, brief))


def recommend(engine: Engine, query: Query, brief: bool = False) -> Result:
    return next(lists(engine, query, brief=brief))


def ledgers(engine: Engine, ranking: Ranking, items: Ints, brief: bool = False) -> list[Reason]:
    query = ranking.request.query
    plain = engine.ledgers(ranking, items, query.explain, brief)
    if query.style is None:
        return plain
    explainer = EXPLAINERS[query.style](engine, ranking, items)
    return [replace(why, parts=(*why.parts, explainer.explain(at, int(items[at])))) for at, why in enumerate(plain)]
