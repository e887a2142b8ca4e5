"""Routes for a shop's pages and mailings: put given items in order, and make many lists at once."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Self

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field, model_validator
from pydantic_core import to_json

from whyrec.errors import WhyrecError
from whyrec.model.model import Model
from whyrec.options import Texts
from whyrec.query import Query
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.answering import GROUP_HEADER, LIST_HEADER, Job, ListQuery, raised, replies
from whyrec.service.asking import admitted
from whyrec.service.catalogue import Json
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.parties import unseen_items
from whyrec.service.problems import problem, status_of
from whyrec.service.questions import RECOMMEND, ask, is_varied

router = APIRouter(prefix="/v1", tags=["Questions"])
LINES = "application/x-ndjson"
_CHUNK = 16  # lists that are made between two looks at the log


class RerankQuery(ListQuery):
    items: Texts = Field(description="The items to put in order, such as a search's results.")

    @model_validator(mode="after")
    def _returns_them_all(self) -> Self:
        if clash := sorted(self.model_fields_set & {"k", "min_score", "rerank"}):
            raise ValueError(f"Every one of `items` comes back. Leave `{clash[0]}` out, or use /v1/recommend.")
        return self


class BatchQuery(ListQuery):
    users: Texts | None = Field(None, description="Whose lists to make; by default every known user's.")

    @model_validator(mode="after")
    def _is_for_many(self) -> Self:
        if self.user is not None or self.similar_to is not None:
            raise ValueError("A batch takes `users`. Leave `user` and `similar_to` out.")
        return self


class _Lines(StreamingResponse):
    media_type = LINES


def _with_the_rest(ranked: Iterator[Json], model: Model, caller: Caller, asked: Query) -> Iterator[Json]:
    """They have no title and all the same reason, so a hidden item looks like one that does not exist."""
    items, unseen, listed = model.engine.corpus.items, unseen_items(model, caller), set[str]()
    for pick in ranked:
        listed.add(pick["item"])
        yield pick | {"ranked": True}
    ranks = count(len(listed) + 1)
    for id_ in dict.fromkeys(asked.rerank or ()):
        if (place := items.lookup(id_)) is None or items.is_among(place, unseen) or items.ids[place] not in listed:
            last = Pick(id_, id_, next(ranks), 0.0, Reason("total", None, 0.0, id_)).to_dict()
            yield last | {"reason": "Not ranked: it is unknown, or a rule leaves it out", "ranked": False}


_RERANK = replace(RECOMMEND, completed=_with_the_rest)


@router.post("/rerank", summary="Put given items in order", response_model=Result)
@needs("read", bound=True)
async def rerank(asked: RerankQuery, desk: AtDesk, caller: Calling, request: Request) -> Response:
    """Every item is a pick. Those that the model lacks or a rule leaves out come last, with `ranked` false."""
    query = ListQuery(rerank=asked.items, **{name: own for name, own in asked.stated().items() if name != "items"})
    return await ask(desk, caller, _RERANK, query, is_varied(request))


@router.post("/batch", summary="Many users' lists, as a stream", response_class=_Lines)
@needs("read")
async def batch(asked: BatchQuery, desk: AtDesk, caller: Calling, request: Request) -> Response:
    """A line of JSON for each user: `user`, `list`, any `group`, and the answer of /v1/recommend.

    The last line has `done`, the number of lists, or else the `error` that cut the stream short.
    """
    fields = admitted(asked, caller, desk.limits).stated()
    named = fields.pop("users", None)
    users = await desk.costly.run(lambda: desk.view(caller).model.users) if named is None else named
    chunk = partial(_lines, desk, caller, ListQuery(**fields), is_varied(request))
    first = await desk.costly.run(partial(chunk, users[:_CHUNK]))  # so that a wrong query gets its status

    async def lines() -> AsyncIterator[bytes]:
        yield first
        try:
            for start in range(_CHUNK, len(users), _CHUNK):
                yield await desk.costly.run(partial(chunk, users[start : start + _CHUNK]), begun=True)
            yield to_json({"done": len(users)}) + b"\n"
        except WhyrecError as error:
            yield to_json(problem(status_of(error), str(error))) + b"\n"

    return _Lines(lines())


def _lines(desk: Desk, caller: Caller, common: Query, varied: bool, users: Sequence[str]) -> bytes:
    jobs, lines = [Job(caller, RECOMMEND, common.model_copy(update={"user": user}), varied) for user in users], []
    for user, reply in zip(users, map(raised, replies(desk, jobs, desk.giving_way())), strict=True):
        about = {"user": user, "list": reply.headers[LIST_HEADER]}
        about |= {"group": reply.headers[GROUP_HEADER]} if GROUP_HEADER in reply.headers else {}
        lines.append(b"%b,%b\n" % (to_json(about)[:-1], bytes(reply.body)[1:]))
    desk.store.lists.flush()  # or a long batch would outrun the record of its lists
    return b"".join(lines)
