"""A batch's unit of work: from a chunk of users or requests to their lists. Every kind of batch comes through here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from whyrec.errors import QueryError
from whyrec.explain.styled import lists, recommend
from whyrec.options import parse
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.result import Result

Request = tuple[str, Mapping[str, Any]]  # its name, and its own fields


def user_lists(common: Query, brief: bool, engine: Engine, users: Sequence[str]) -> Iterator[tuple[str, Result]]:
    return zip(users, lists(engine, common, users, brief), strict=True)


def request_lists(
    common: Query, brief: bool, engine: Engine, requests: Sequence[Request]
) -> Iterator[tuple[str, Result]]:
    stated = common.stated()
    for name, own in requests:
        try:
            query = parse(Query, {**stated, **own, "needs": {**common.needs, **own.get("needs", {})}}, QueryError)
            yield name, recommend(engine, query, brief)
        except QueryError as error:
            raise QueryError(f"In request {name!r}: {error}") from None
