"""Add the console to a service, or put several services behind one address."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from fastapi import FastAPI
from fastapi.responses import RedirectResponse

from whyrec.evaluation.page import Evaluation
from whyrec.service.console import actions, calls_page, exports, lookups, pages
from whyrec.service.uploads import routes as upload_routes
from whyrec.service.uploads.folder import Uploads

Evaluated = Callable[[], Evaluation | str | None]  # a sentence says that it is on its way


def add_console(app: FastAPI, evaluated: Evaluated = lambda: None) -> FastAPI:
    """`app` is from `create_app`."""
    app.state.evaluated, app.state.siblings = evaluated, {}
    app.state.uploads = Uploads(app.state.desk.live.path, app.state.store_url)
    app.router.routes += [*actions.router.routes, *upload_routes.router.routes, *pages.router.routes]
    app.router.routes += [*calls_page.router.routes, *exports.router.routes, *lookups.router.routes]
    return app


def side_by_side(services: Mapping[str, FastAPI]) -> FastAPI:
    """Each under its name, with a switch between their consoles. The first is the front page."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for service in services.values():
                await stack.enter_async_context(service.router.lifespan_context(service))
            yield

    site = FastAPI(openapi_url=None, lifespan=lifespan)
    roots = {name: f"/{name}" for name in services}
    site.add_route("/", partial(_to, f"{next(iter(roots.values()))}/"))
    for name, service in services.items():
        service.state.siblings = roots
        site.mount(roots[name], service)
    return site


def _to(address: str, _: object) -> RedirectResponse:
    return RedirectResponse(address)
