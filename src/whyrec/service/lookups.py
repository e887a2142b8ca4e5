"""Routes that look things up. An id is a query parameter, because it may hold a slash."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from pydantic_core import from_json

from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.service import catalogue
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.catalogue import Json, Owners
from whyrec.service.credit import credit
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.overview import overview
from whyrec.service.parties import asker, own_partner, own_user
from whyrec.service.store_errors import MissingError

router = APIRouter(prefix="/v1", tags=["Lookups"])
Name = Annotated[str, Field(max_length=2000)]


class Page(Options):
    k: int = Field(20, ge=1, description="The longest page wanted.")
    offset: int = Field(0, ge=0, le=10**9, description="How many to skip.")


class Search(Page):
    q: str = Field("", max_length=200, description="Part of an id, title or value. Without it, the commonest lead.")


class ValueSearch(Search):
    of: Owners = Field("items", description="Whose field it is.")
    field: Name = Field(description="The field whose values to search.")


class HistoryPage(Page):
    user: Name = Field(description="The user's id or title.")


async def _page(desk: Desk, caller: Caller, page: Page, name: str, find: Callable[[Model], list[Json]]) -> Response:
    end = page.offset + desk.limits.cut(page).k

    def body(model: Model) -> Json:
        found = find(model)
        return {name: found[page.offset : end], "total": len(found)}

    return await desk.answer(caller, body)


@router.get("/items", summary="Search items")
@needs("read", bound=True)
async def items(search: Annotated[Search, Query()], desk: AtDesk, caller: Calling) -> Response:
    return await _page(
        desk, caller, search, "items", lambda model: catalogue.find_items(model, search.q, caller.user is not None)
    )


@router.get("/users", summary="Search users", description="A bound key finds its own user alone.")
@needs("read", bound=True)
async def users(search: Annotated[Search, Query()], desk: AtDesk, caller: Calling) -> Response:
    return await _page(
        desk, caller, search, "users", lambda model: catalogue.find_users(model, search.q, own_user(model, caller))
    )


@router.get("/values", summary="Search the values of a field")
@needs("read", bound=True)
async def values(search: Annotated[ValueSearch, Query()], desk: AtDesk, caller: Calling) -> Response:
    def find(model: Model) -> list[Json]:
        return catalogue.find_values(model, search.of, search.field, search.q, caller.user is not None)

    return await _page(desk, caller, search, "values", find)


@router.get("/item", summary="One item's title and attributes")
@needs("read", bound=True)
async def item(
    item: Annotated[Name, Query(description="An id or a title.")], desk: AtDesk, caller: Calling
) -> Response:
    return await desk.answer(caller, lambda model: catalogue.item_card(model, item))


@router.get("/user", summary="One user's title and attributes")
@needs("read", bound=True)
async def user(
    user: Annotated[Name, Query(description="An id or a title.")], desk: AtDesk, caller: Calling
) -> Response:
    return await desk.answer(caller, lambda model: catalogue.user_card(model, asker(model, caller, user)))


@router.get("/history", summary="A user's history, latest first")
@needs("read", bound=True)
async def history(page: Annotated[HistoryPage, Query()], desk: AtDesk, caller: Calling) -> Response:
    def find(model: Model) -> list[Json]:
        return catalogue.history_of(model, asker(model, caller, page.user))

    return await _page(desk, caller, page, "history", find)


@router.get("/model", summary="The model's fields, values and weights, and what was read")
@needs("read", bound=True)
async def model(desk: AtDesk, caller: Calling) -> Response:
    def work() -> Response:
        view = desk.view(caller)
        about = overview(view.model, caller.user is not None)
        return view.reply({"version": view.version, **about, "limits": desk.limits.model_dump()})

    return await desk.quick.run(work)


@router.get("/me", summary="The caller's scopes, and the user that its key is bound to")
@needs("read", bound=True)
async def me(desk: AtDesk, caller: Calling) -> Response:
    key = {"key": caller.key, "scopes": sorted(caller.scopes), "user": caller.user}
    return await desk.answer(caller, lambda model: key | {"partner": own_partner(model, caller)})


@router.get("/lists/{list_id}", summary="The record of a served list, by the id in its header Whyrec-List")
@needs("read", bound=True)
async def served_list(list_id: str, desk: AtDesk, caller: Calling) -> Response:
    def body(model: Model) -> Json:
        with suppress(MissingError):
            served = desk.store.lists.get(list_id)
            # Another's is as if it did not exist, and so is one that no guarded model made.
            if caller.user is None or (served.bound and served.owner == own_user(model, caller)):
                about = {"id": served.id, "time": served.time, "user": served.owner, "model": served.version}
                if own := served.exposure:
                    about |= {"experiment": own.experiment, "group": own.variant}
                return about | {"answer": from_json(served.body)}
        raise MissingError(f"No list has that id. Check it; lists are kept for {desk.limits.list_days:g} days.")

    return await desk.answer(caller, body, desk.fetching)


@router.get("/experiment", summary="The running experiment's groups, and what their lists may take credit for")
@needs("read")
async def experiment(desk: AtDesk, caller: Calling) -> Response:
    if (variants := desk.variants) is None:
        raise MissingError("No experiment runs. Put one in whyrec.toml, and serve with --config.")
    return await desk.answer(caller, lambda model: credit(desk.store, variants.experiment, model), desk.costly)
