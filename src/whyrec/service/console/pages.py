"""The console's pages and files. A page checks its caller itself, so that it can offer to sign in."""

from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

from whyrec.errors import WhyrecError
from whyrec.evaluation.page import Evaluation
from whyrec.evaluation.sections import sections_of
from whyrec.evaluation.tables import describe
from whyrec.model.model import Model
from whyrec.service import access, sessions
from whyrec.service.access import Caller, Permit, needs
from whyrec.service.console.calls_page import calls_page, has_calls
from whyrec.service.console.data_page import data_page
from whyrec.service.credit import credit
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.freshness import freshness
from whyrec.service.lanes import Lane
from whyrec.service.overview import overview
from whyrec.service.problems import RefusalError, as_response

router = APIRouter(include_in_schema=False)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGES = {"find": "Find a partner", "account": "Account", "together": "Together", "model": "Model"}


@router.get("/")
@router.get("/console")
@needs("public")
async def front(request: Request) -> Response:
    return RedirectResponse(f"{_root(request)}/console/start")


@router.get("/console/static/{name}")
@needs("public")
async def static(name: str) -> Response:
    if name not in _files():
        raise RefusalError(404, "The console has no such file. Reload the page.")
    return Response(_files()[name], media_type=_TYPES[PurePath(name).suffix])


@router.get("/console/{page}")
@needs("public")
async def show(page: str, request: Request, desk: AtDesk) -> Response:
    return await for_caller(request, desk.quick, partial(_page, page, request, desk))


async def for_caller(request: Request, lane: Lane, page: Callable[[Caller], Response]) -> Response:
    """The page; or else one to sign in on, or one that says what is wrong."""

    def work() -> Response:
        caller = request.state.caller = access.authenticate(request)
        Permit("read", bound=True).check(caller)
        return page(caller)

    try:
        return await lane.run(work)
    except WhyrecError as error:
        status = as_response(error).status_code
        if status == 401:
            return render(request, "sign-in", title="Sign in")
        return render(request, "refused", status, title="This page cannot be shown", message=str(error))


def _page(page: str, request: Request, desk: Desk, caller: Caller) -> Response:
    if page == "data":
        desk.live.swap_now()
    view = desk.view(caller)
    corpus = view.model.engine.corpus
    if page == "start":
        return RedirectResponse(f"{_root(request)}/console/{'find' if corpus.two_sided else 'account'}")
    pages = _PAGES if corpus.two_sided else _PAGES | {"find": f"Find {corpus.words.items}"}
    if caller.user is None:
        pages = ({"calls": "Calls"} if has_calls(view.model) else {}) | pages | {"data": "Data"}
    if page not in pages:
        raise RefusalError(404, "The console has no such page. Check the address.")
    more = _about(request, view.model, caller) if page == "model" else {}
    if page == "calls":
        more = calls_page(view.model)
    if page == "data":
        more = data_page(request.app.state.uploads, desk.limits, caller, view.model)
    if page == "model" and desk.variants and caller.user is None:
        more["experiment"] = credit(desk.store, desk.variants.experiment, view.model)
    shared: dict[str, Any] = {"pages": pages, "caller": caller, "words": corpus.words, "two_sided": corpus.two_sided}
    shared["audiences"] = caller.user is None and bool(view.model.engine.chances.days)
    shared["fresh"] = caller.user is None and freshness(desk.live.path, view.model)
    return render(request, page, title=pages[page], version=view.version, **shared, **more)


def _about(request: Request, model: Model, caller: Caller) -> dict[str, Any]:
    """An evaluation's notes may quote ids, so a bound key gets none."""
    bound = caller.user is not None
    found = None if bound else request.app.state.evaluated()
    about: dict[str, Any] = {"about": overview(model, bound)}
    if isinstance(found, Evaluation):
        return about | {"evaluation": found, "summary": describe(found.setup), "sections": sections_of(found)}
    return about | {"awaited": found}


def render(request: Request, page: str, status: int = 200, **values: Any) -> Response:
    shell = {"root": _root(request), "token": sessions.token_of(request), "siblings": request.app.state.siblings}
    text = _templates().get_template(f"{page}.html").render(page=page, **shell, **values)
    return HTMLResponse(text, status, {"Content-Security-Policy": POLICY})


def _root(request: Request) -> str:
    return str(request.scope.get("root_path", ""))


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("whyrec.service.console"), autoescape=True, trim_blocks=True)


@cache
def _files() -> dict[str, bytes]:
    found = files("whyrec.service.console").joinpath("static").iterdir()
    return {file.name: file.read_bytes() for file in found if PurePath(file.name).suffix in _TYPES}
