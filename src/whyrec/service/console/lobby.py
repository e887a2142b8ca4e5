"""The service before it has a model: the console's Data page, behind the same gate and keys, and nothing else."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from whyrec.service.access import Caller, needs
from whyrec.service.console import actions, pages
from whyrec.service.console.data_page import data_page
from whyrec.service.gate import Gate
from whyrec.service.lanes import Lane
from whyrec.service.limits import Limits
from whyrec.service.problems import RefusalError, handle_errors
from whyrec.service.store import Store
from whyrec.service.strangers import Strangers
from whyrec.service.telemetry import Metrics
from whyrec.service.uploads import routes as upload_routes
from whyrec.service.uploads.folder import Uploads

WATCH_SECONDS = 0.1
router = APIRouter()


class Lobby:
    """It stands in for the `Desk`, with as much of one as the gate, signing in and uploading use."""

    def __init__(self, model: Path, store: str | None, limits: Limits) -> None:
        self.store, self.limits, self.uploads = Store.of(model, store), limits, Uploads(model, store)
        self.strangers = Strangers(self.store.keys, limits.stranger_rate)
        self.storing = Lane("requests", 4, limits.waiting)

    def app(self, on_model: Callable[[], None]) -> FastAPI:
        """`on_model` is called once the model's file is there, whoever wrote it."""

        async def watch() -> None:
            while not self.uploads.model.exists():
                await asyncio.sleep(WATCH_SECONDS)
            on_model()

        @asynccontextmanager
        async def lifespan(_: FastAPI) -> AsyncIterator[None]:
            watching = asyncio.create_task(watch())
            yield
            watching.cancel()

        app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
        app.state.desk, app.state.uploads, app.state.siblings = self, self.uploads, {}
        shared = [*actions.router.routes, *pages.router.routes]
        needing_no_model = ("/", "/console", "/console/static/{name}", "/v1/console/session")
        app.router.routes += [route for route in shared if getattr(route, "path", "") in needing_no_model]
        app.router.routes += [*upload_routes.router.routes, *router.routes]
        handle_errors(app)
        app.add_middleware(Gate, limits=self.limits, metrics=Metrics())
        return app

    def close(self) -> None:
        self.store.close()


@router.get("/console/{page}")
@needs("public")
async def show(page: str, request: Request) -> Response:
    lobby: Lobby = request.app.state.desk
    if page != "data":
        return RedirectResponse("data")

    def drawn(caller: Caller) -> Response:
        values = data_page(lobby.uploads, lobby.limits, caller, None)
        return pages.render(request, "data", title="Start from a file", caller=caller, pages={}, **values)

    return await pages.for_caller(request, lobby.storing, drawn)


@router.api_route("/{path:path}", methods=["GET", "POST", "PUT", "DELETE"])
@needs("public")
async def wait() -> Response:
    raise RefusalError(503, "There is no model yet. Open this address in a browser, and drop an export on the page.")
