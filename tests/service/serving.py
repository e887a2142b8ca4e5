"""An application under Uvicorn on a free loopback port, with a client for it."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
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


@contextmanager
def serving(path, url):
    """A client, and a function that kills every process of the service."""
    command = [sys.executable, "-m", "whyrec", "serve", path, "--port=0", f"--store={url}", "--workers=2"]
    log, env = path.with_name("log"), {**os.environ, "TMPDIR": str(path.parent)}
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=env, start_new_session=True) as process:

        def kill():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        try:
            while not (address := re.search(r"(http://[\d.:]+) ", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            with httpx.Client(base_url=address[1], trust_env=False, timeout=60) as client:
                yield client, kill
        finally:
            kill()


def refused(response, status):
    """The message of an error, which must have this status and the one shape."""
    assert response.status_code == status, response.text
    ((name, error),) = response.json().items()
    assert (name, set(error)) == ("error", {"code", "message"})
    return error["message"]


def bearer(app, scopes="read write", user=None):
    """The header for a new key."""
    return {"Authorization": f"Bearer {app.state.desk.store.keys.add(scopes.split(), user)[1]}"}
