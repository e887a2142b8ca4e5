"""Routes for connections: a company asks, the partner answers, and both rate the outcome."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from whyrec.feedback import Connection, Id
from whyrec.live.checking import spelled
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.parties import own_partner, own_user
from whyrec.service.problems import RefusalError
from whyrec.service.store_connections import Link, State
from whyrec.service.store_errors import MissingError
from whyrec.service.writes import Writer, Writing

router = APIRouter(prefix="/v1/connections", tags=["Connections"])
Side = Literal["company", "partner"]


class ConnectionRequest(Options):
    user: Id = Field(description="The company that asks.")
    item: Id = Field(description="The partner.")


class Verdict(Options):
    rating: float = Field(description="Of the outcome; on the model's scale, or else 1 to 5.")
    rater: Side | None = Field(None, description="Which side rates; by default a bound key's own, or the company.")


class ConnectionSearch(Options):
    user: Id | None = Field(None, description="A company on either side; by default a bound key's own, or any.")
    state: State | None = Field(None, description="Keep only the connections in this state.")
    k: int = Field(20, ge=1, description="The longest page wanted.")
    before: int | None = Field(None, description="The `next` of the previous page.")


class ConnectionPage(BaseModel):
    connections: list[Link]
    next: int | None = Field(description="Give it as `before` for the next page; null on the last.")


def _side(model: Model, caller: Caller, link: Link) -> Side | None:
    if link.company == own_user(model, caller):
        return "company"
    return "partner" if link.partner == own_partner(model, caller) else None


def _seen(desk: Desk, model: Model, caller: Caller, id_: int) -> Link:
    """Another company's connection is as if it did not exist."""
    try:
        link = desk.store.connections.get(id_)
    except MissingError:
        link = None
    if link is None or (caller.user is not None and _side(model, caller, link) is None):
        raise MissingError("There is no such connection. List the connections to find its id.")
    return link


@router.post("", summary="Ask a partner to connect")
@needs("write", bound=True)
async def request_connection(asked: ConnectionRequest, writer: Writing) -> Link:
    def work() -> Link:
        model = writer.desk.view(writer.caller).model
        if not writer.is_retry():  # the partner may have been hidden since the first try
            model.engine.corpus.items.place(asked.item, absent=model.engine.overlay.hidden)
        receipt = writer.append(model, Connection(user=asked.user, item=asked.item, step="requested"))
        return writer.desk.store.connections.get(receipt.connection or 0)

    writer.caller.must_be(asked.user)
    return await writer.desk.storing.run(work)


async def _step(
    writer: Writer,
    id_: int,
    step: Literal["accepted", "declined", "rated"],
    by: Side | None,
    rating: float | None = None,
) -> Link:
    def work() -> Link:
        model = writer.desk.view(writer.caller).model
        link = _seen(writer.desk, model, writer.caller, id_)
        own = _side(model, writer.caller, link)
        if own and by and own != by:
            raise RefusalError(403, f"That is for the {by} to do, and this key is the {own}'s. Use the {by}'s key.")
        rater = (by or own or "company") if step == "rated" else "company"
        record = Connection(user=link.company, item=link.partner, step=step, rating=rating, rater=rater)
        writer.append(model, record, id_)
        return writer.desk.store.connections.get(id_)

    return await writer.desk.storing.run(work)


@router.post("/{connection}/accept", summary="As the partner, accept a request")
@needs("write", bound=True)
async def accept_connection(connection: int, writer: Writing) -> Link:
    return await _step(writer, connection, "accepted", "partner")


@router.post("/{connection}/decline", summary="As the partner, decline a request")
@needs("write", bound=True)
async def decline_connection(connection: int, writer: Writing) -> Link:
    return await _step(writer, connection, "declined", "partner")


@router.post("/{connection}/rate", summary="Rate the outcome, once for each side")
@needs("write", bound=True)
async def rate_connection(connection: int, verdict: Verdict, writer: Writing) -> Link:
    return await _step(writer, connection, "rated", verdict.rater, verdict.rating)


@router.get("/{connection}", summary="One connection")
@needs("read", bound=True)
async def get_connection(connection: int, desk: AtDesk, caller: Calling) -> Link:
    return await desk.quick.run(lambda: _seen(desk, desk.view(caller).model, caller, connection))


@router.get("", summary="Connections, newest first")
@needs("read", bound=True)
async def list_connections(
    search: Annotated[ConnectionSearch, Query()], desk: AtDesk, caller: Calling
) -> ConnectionPage:
    party, k = search.user or caller.user, desk.limits.cut(search).k
    caller.must_be(party)

    def work() -> ConnectionPage:
        model = desk.view(caller).model
        id_ = party and spelled(model.engine.corpus.users, party)
        found = desk.store.connections.find(id_, search.state, before=search.before, limit=k + 1)
        own = [link for link in found[:k] if caller.user is None or _side(model, caller, link)]
        return ConnectionPage(connections=own, next=found[k - 1].id if len(found) > k else None)

    return await desk.quick.run(work)
