"""Run the API under Uvicorn, in one process or several."""

import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import uvicorn
from fastapi import FastAPI
from pydantic import BeforeValidator, Field
from uvicorn.supervisors import Multiprocess

from whyrec.errors import ConfigError
from whyrec.options import Options
from whyrec.service.access import is_loopback
from whyrec.service.app import create_app
from whyrec.service.console.lobby import Lobby
from whyrec.service.console.saved_evaluation import read_evaluation
from whyrec.service.console.setup import add_console
from whyrec.service.freshness import require_origin
from whyrec.service.limits import Limits
from whyrec.service.model_copy import OFFERS
from whyrec.service.schedule import as_seconds, refreshing
from whyrec.service.sharing_port import for_workers
from whyrec.service.telemetry import SHARED_METRICS

_YOUNG_OBJECTS = 10_000  # more than one list makes, or looking for cycles in it takes a twelfth of its time
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "loggers": {
        "whyrec.service": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
        "uvicorn": {"handlers": ["stderr"], "level": "ERROR", "propagate": False},
    },
}


class Serving(Options):
    model: Path
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1, le=256)
    store: str | None = None
    limits: Limits = Limits()
    evaluation: Path | None = None
    config: Path | None = None
    refresh: Annotated[float | None, BeforeValidator(as_seconds)] = Field(None, gt=0)

    def __call__(self) -> FastAPI:
        """Each worker makes its own application."""
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.freeze()  # or each full collection would hold requests up to look through the modules
        evaluation = read_evaluation(self.evaluation) if self.evaluation else None
        app = create_app(self.model, store=self.store, limits=self.limits, config=self.config)
        return add_console(app, lambda: evaluation)


def serve(serving: Serving, announce: Callable[[str], None], listener: socket.socket | None = None) -> None:
    """Until it is interrupted. `announce` gets the address, once a bad model, store or port has been ruled out."""
    app, refreshes = serving(), refreshing(serving.model, serving.store, serving.refresh)
    with closing(app.state.desk) as desk:
        if not is_loopback(serving.host) and not desk.store.keys.required():
            raise ConfigError(f"Listening on {serving.host} needs keys. Make one with `whyrec keys add`.")
        if serving.refresh:
            require_origin(serving.model, desk.live.fitted.report.origin)
        listener = listener or _listener(serving.host, serving.port)
        announce(_address(serving.host, listener))
        if serving.workers == 1:
            with listener, refreshes, suppress(KeyboardInterrupt):
                uvicorn.Server(_config([app].pop, 1)).run([listener])
            return
    del app, desk  # this process only watches the workers
    gc.collect()  # or it would keep this model for good, with those who are erased later
    with listener, refreshes, TemporaryDirectory(prefix="whyrec-workers-") as folder:
        os.environ[SHARED_METRICS] = os.environ[OFFERS] = folder
        Multiprocess(_config(serving, serving.workers), sockets=for_workers(listener)).run()


def serve_from_upload(serving: Serving, announce: Callable[[str], None], then: Callable[[str], None]) -> None:
    """Offer only the console's Data page until there is a model. Then `serve` it, without letting go of the port."""
    with closing(Lobby(serving.model, serving.store, serving.limits)) as lobby:
        if not is_loopback(serving.host) and not lobby.store.keys.required():
            command = f"whyrec keys add {serving.model} --scope read,write,admin"
            raise ConfigError(f"Listening on {serving.host} needs keys. Make one with `{command}`.")
        listener = _listener(serving.host, serving.port)
        server = uvicorn.Server(_config(lambda: lobby.app(lambda: setattr(server, "should_exit", True)), 1))
        announce(_address(serving.host, listener))
        try:
            server.run([listener.dup()])
        except KeyboardInterrupt:
            return listener.close()
    return serve(serving, then, listener)


def serve_locally(app: FastAPI, port: int, announce: Callable[[str], None]) -> None:
    """In this process, until it is interrupted. It logs only what goes wrong."""
    with _listener("127.0.0.1", port) as listener, suppress(KeyboardInterrupt):
        server = uvicorn.Server(_config(lambda: app, 1))
        logging.getLogger("whyrec.service").setLevel(logging.WARNING)
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}")
        server.run([listener])


def _config(factory: Callable[[], FastAPI], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        log_config=_LOGGING,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_worker_healthcheck=60,  # a worker that loads a large model on a busy machine is not dead
        timeout_graceful_shutdown=30,
    )


def _address(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ConfigError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    return listener
