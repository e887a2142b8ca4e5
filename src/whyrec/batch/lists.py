"""A batch's unit of work: from a chunk of users or requests to their lists. Every kind of batch comes through here."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import ceil
from typing import Any

from whyrec.errors import QueryError
from whyrec.explain.styles.retell import recommend
from whyrec.options import parse
from whyrec.query import Query
from whyrec.ranking import taste_alone
from whyrec.ranking.engine import Engine
from whyrec.result import Result
from whyrec.runtime.parallel import cores, run_all, spans

Request = tuple[str, Mapping[str, Any]]  # its name, and its own fields
FEWEST_AT_ONCE, MOST_AT_ONCE = 64, 640  # users for a thread


def mostly_arithmetic(engine: Engine, common: Query) -> bool:
    """Whether `user_lists` keeps the cores busy by itself. Forks would then lose more in sending the lists back."""
    return common.explain == "score" and taste_alone.suits(engine, common)


def user_lists(common: Query, brief: bool, engine: Engine, users: Sequence[str]) -> Iterator[tuple[str, Result]]:
    for first, last in spans(len(users), 2 * cores() * MOST_AT_ONCE):
        some = users[first:last]
        made = _at_once(common, engine, some) if mostly_arithmetic(engine, common) else {}
        for user in some:
            yield user, made.get(user) or recommend(engine, common.model_copy(update={"user": user}), brief)


def _at_once(common: Query, engine: Engine, users: Sequence[str]) -> dict[str, Result]:
    size = max(ceil(len(users) / (2 * cores())), FEWEST_AT_ONCE)
    groups, collecting = [users[slice(*span)] for span in spans(len(users), size)], gc.isenabled()
    gc.disable()  # lists hold no cycles, yet so many new objects would set off searches of the whole heap
    try:
        made = run_all(partial(taste_alone.results, engine, common), groups)
    finally:
        if collecting:
            gc.enable()
    return {user: result for lists in made for user, result in lists.items()}


def request_lists(
    common: Query, brief: bool, engine: Engine, requests: Sequence[Request]
) -> Iterator[tuple[str, Result]]:
    stated = {name: value for name, value in common if name in common.model_fields_set}
    for name, own in requests:
        try:
            query = parse(Query, {**stated, **own, "needs": {**common.needs, **own.get("needs", {})}}, QueryError)
            yield name, recommend(engine, query, brief)
        except QueryError as error:
            raise QueryError(f"In request {name!r}: {error}") from None
