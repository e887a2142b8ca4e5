"""An application under Uvicorn on a free loopback port, with a client for it."""

import socket
from contextlib import contextmanager
from threading import Thread

import httpx
import uvicorn

from whyrec.service.app import create_app
from whyrec.service.limits import Limits


def saved(model, folder):
    model.save(path := folder / "model.whyrec")
    return path


@contextmanager
def client_of(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def served(model, folder, **limits):
    return client_of(create_app(saved(model, folder), limits=Limits(**limits)))


def refused(response, status):
    """The message of an error, which must have this status and the one shape."""
    assert response.status_code == status, response.text
    ((name, error),) = response.json().items()
    assert (name, set(error)) == ("error", {"code", "message"})
    return error["message"]


def bearer(app, scopes="read write", user=None):
    """The header for a new key."""
    return {"Authorization": f"Bearer {app.state.desk.store.keys.add(scopes.split(), user)[1]}"}
