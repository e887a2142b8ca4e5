"""The HTTP API as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from fastapi import FastAPI

from whyrec.service import (
    accounts,
    calls,
    chat,
    connecting,
    lookups,
    model_routes,
    operations,
    pages,
    questions,
    reference,
    writes,
)
from whyrec.service.assistants import route as assistants
from whyrec.service.desk import Desk
from whyrec.service.gate import Gate
from whyrec.service.limits import Limits
from whyrec.service.live import Live
from whyrec.service.problems import handle_errors
from whyrec.service.variants import Variants, experiment_in


def create_app(
    model: str | PathLike[str],
    *,
    store: str | None = None,
    limits: Limits | None = None,
    config: str | PathLike[str] | None = None,
) -> FastAPI:
    """Serve a model file. `store` is a database's URL; by default it is SQLite beside the model.

    `config` is a `whyrec.toml`, whose experiment is to run.
    """
    experiment = experiment_in(Path(config)) if config else None
    with ExitStack() as on_failure:
        live = on_failure.enter_context(closing(Live(model, store)))
        desk = Desk(live, limits or Limits(), Variants(experiment, live, store) if experiment else None)
        on_failure.pop_all()
    desk.store.lists.days = desk.limits.list_days

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(desk):
            for own in desk.models:
                own.start()
            yield

    app = FastAPI(
        title="whyrec", version=version("whyrec"), openapi_url=None, redirect_slashes=False, lifespan=lifespan
    )
    app.state.desk, app.state.store_url = desk, store
    asking = questions, pages, accounts, calls, chat, lookups
    for module in (*asking, writes, connecting, operations, model_routes, reference, assistants):
        app.router.routes += module.router.routes  # flat, because the gate reads each route's permit
    handle_errors(app)
    app.add_middleware(Gate, limits=desk.limits, metrics=desk.metrics)
    return app
