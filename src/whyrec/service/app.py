"""The HTTP API as an ASGI application."""

from importlib.metadata import version
from os import PathLike

from fastapi import FastAPI

from whyrec.model.model import load
from whyrec.service import lookups, operations, questions, reference
from whyrec.service.desk import Desk
from whyrec.service.gate import Gate
from whyrec.service.limits import Limits
from whyrec.service.problems import handle_errors


def create_app(model: str | PathLike[str], *, store: str | None = None, limits: Limits | None = None) -> FastAPI:
    """Serve a model file. `store` is a database's URL; by default it is SQLite beside the model."""
    desk = Desk(load(model), limits or Limits())
    app = FastAPI(title="whyrec", version=version("whyrec"), openapi_url=None, redirect_slashes=False)
    app.state.desk = desk
    for module in (questions, lookups, operations, reference):
        app.router.routes += module.router.routes  # flat, because the gate reads each route's permit
    handle_errors(app)
    app.add_middleware(Gate, limits=desk.limits, metrics=desk.metrics)
    return app
