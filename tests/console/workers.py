"""Services as they are deployed: over HTTPS, with keys, and with two workers that share only PostgreSQL."""

import socket
import ssl
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from itertools import cycle
from threading import Thread

import httpx
import uvicorn
from fastapi import FastAPI

from tests.service.serving import saved
from whyrec.service.app import create_app
from whyrec.service.console.setup import add_console


def taking_turns(workers):
    """Strictly, so that what one worker writes the other must read."""
    turns = cycle(workers)

    async def app(scope, receive, send):
        await next(turns)(scope, receive, send)

    return app


@contextmanager
def over_https(app, folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    making += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    config = uvicorn.Config(app, log_config=None, ws="none", ssl_keyfile=key, ssl_certfile=certificate)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=(server := uvicorn.Server(config)).run, args=([listener],))
        thread.start()
        address, trust = (
            f"https://127.0.0.1:{listener.getsockname()[1]}",
            ssl.create_default_context(cafile=certificate),
        )
        try:
            with httpx.Client(base_url=address, verify=trust, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def deployed(model, url, folder):
    """A client with a key for everything, and the store."""
    path = saved(model, folder)
    workers = [add_console(create_app(path, store=url)) for _ in range(2)]

    @asynccontextmanager
    async def lifespan(_):
        async with AsyncExitStack() as stack:
            for worker in workers:
                await stack.enter_async_context(worker.router.lifespan_context(worker))
            yield

    front, store = FastAPI(openapi_url=None, lifespan=lifespan), workers[0].state.desk.store
    front.mount("/", taking_turns(workers))
    with over_https(front, folder) as api:
        api.headers["Authorization"] = f"Bearer {store.keys.add(['read', 'write'])[1]}"
        yield api, store
