"""Add the request's style to ledgers."""

from collections.abc import Callable
from dataclasses import replace

from whyrec.explain.styles import chain, dae, lime, neighbours, opinions, precedents, rules, tags, tree
from whyrec.query import Query, Style
from whyrec.ranking import taste_alone
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.result import Result
from whyrec.runtime.arrays import Ints

# One part of kind "style" for each item. It raises a QueryError if the data or the request cannot support it.
Teller = Callable[[Engine, Ranking, Ints], list[Reason]]

TELLERS: dict[Style, Teller] = {
    "neighbours": neighbours.tell,
    "rules": rules.tell,
    "tags": tags.tell,
    "precedents": precedents.tell,
    "opinions": opinions.tell,
    "lime": lime.tell,
    "global": tree.tell,
    "dae": dae.tell,
    "chain": chain.tell,
}


def recommend(engine: Engine, query: Query, brief: bool = False) -> Result:
    if query.user is not None and taste_alone.suits(engine, query):
        for result in taste_alone.results(engine, query, [query.user], brief).values():
            return result
    ranking = engine.rank(query)
    return engine.result(ranking, ledgers(engine, ranking, ranking.listed, brief))


def ledgers(engine: Engine, ranking: Ranking, items: Ints, brief: bool = False) -> list[Reason]:
    query = ranking.request.query
    plain = engine.ledgers(ranking, items, query.explain, brief)
    if query.style is None:
        return plain
    retold = TELLERS[query.style](engine, ranking, items)
    return [replace(why, parts=(*why.parts, part)) for why, part in zip(plain, retold, strict=True)]
