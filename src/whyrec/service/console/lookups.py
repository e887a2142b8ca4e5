"""What the console's forms and lists look up beyond the API."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from whyrec.corpus.entities import Entities
from whyrec.errors import QueryError
from whyrec.language.field_values import amount_in, other_names
from whyrec.model.model import Model
from whyrec.options import Options, parse
from whyrec.query import Query as ListQuery
from whyrec.service import catalogue
from whyrec.service.access import Calling, needs
from whyrec.service.catalogue import Json
from whyrec.service.connecting import ConnectionSearch, list_connections
from whyrec.service.desk import AtDesk
from whyrec.service.lookups import Name, ValueSearch
from whyrec.service.parties import asker

router = APIRouter(prefix="/v1/console", include_in_schema=False)


class Pasted(Options):
    text: str = Field(description="A deal in free words.")


@router.get("/amount")
@needs("read", bound=True)
async def amount(text: Name) -> dict[str, float]:
    return {"amount": amount_in(text)}


@router.get("/values")
@needs("read", bound=True)
async def values(search: Annotated[ValueSearch, Query()], desk: AtDesk, caller: Calling) -> Response:
    """As the API's, but a value is also found by its other names, such as Germany for DE."""
    k = desk.limits.cut(search).k

    def body(model: Model) -> Json:
        every = catalogue.find_values(model, search.of, search.field, "", caller.user is not None)
        known = [one["value"] for one in every]
        others = other_names(search.field, known, catalogue.attributes_of(model, search.of).aliases)
        names = ["\n".join([value, *others[value]]) for value in known]
        found = catalogue.matching(search.q, names, np.zeros(len(names)), np.ones(len(names), bool))
        return {"values": [every[at] | {"names": others[known[at]]} for at in found[:k]]}

    return await desk.answer(caller, body)


@router.post("/reading")
@needs("read", bound=True)
async def reading(pasted: Pasted, desk: AtDesk, caller: Calling) -> Response:
    """The fields of a query that the text is read as, for a form to show and a person to correct."""

    def body(model: Model) -> Json:
        understood = model.engine.read(parse(ListQuery, {"text": pasted.text}, QueryError))
        return {"query": understood.fields, "notes": understood.notes}

    return await desk.answer(caller, body, desk.costly)


@router.get("/dismissals")
@needs("read", bound=True)
async def dismissals(user: Name, desk: AtDesk, caller: Calling) -> Response:
    def body(model: Model) -> Json:
        overlay, items = model.engine.overlay, model.engine.corpus.items
        dismissed = set(overlay.dismissed.get(asker(model, caller, user), ())) - overlay.hidden
        return {"items": [{"item": items.ids[at], "title": items.title(at)} for at in items.known(dismissed)]}

    return await desk.answer(caller, body)


@router.get("/connections")
@needs("read", bound=True)
async def connections(search: Annotated[ConnectionSearch, Query()], desk: AtDesk, caller: Calling) -> Response:
    """With both sides' titles. A bound key may not look up another company, but one that asked it is no stranger."""
    page = await list_connections(search, desk, caller)

    def body(model: Model) -> Json:
        users, items = model.engine.corpus.users, model.engine.corpus.items
        named = [
            asdict(link) | {"company_title": _title(users, link.company), "partner_title": _title(items, link.partner)}
            for link in page.connections
        ]
        return {"connections": named, "next": page.next}

    return await desk.answer(caller, body)


def _title(entities: Entities, id_: str) -> str:
    place = entities.find(id_)
    return id_ if place is None else entities.title(place)
