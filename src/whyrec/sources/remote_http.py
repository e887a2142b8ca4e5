"""Post one question. `http.client` follows no redirect and no proxy setting, so only `url` is reached."""

import json
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from threading import Timer
from urllib.parse import urlsplit

from whyrec.sources.remote_messages import Question, RemoteError
from whyrec.sources.remote_settings import HttpSettings

MOST_BYTES = 4_000_000


def post(settings: HttpSettings, question: Question) -> object:
    headers = {"Content-Type": "application/json", "Accept": "application/json", **_secret(settings)}
    parts = urlsplit(settings.url)
    target = (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
    connection = (
        HTTPSConnection(parts.netloc, timeout=settings.timeout, context=_tls())
        if parts.scheme == "https"
        else HTTPConnection(parts.netloc, timeout=settings.timeout)
    )
    try:
        with closing(connection):
            connection.connect()
            with _hanging_up(connection.sock, settings.timeout):
                connection.request("POST", target, json.dumps(question).encode(), headers)
                with connection.getresponse() as response:
                    return _read(response)
    except ssl.SSLCertVerificationError:
        raise RemoteError("has a certificate that is not trusted") from None
    except HTTPException:
        raise RemoteError("gave no whole HTTP response") from None
    except OSError:
        raise RemoteError("could not be reached") from None


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _secret(settings: HttpSettings) -> dict[str, str]:
    """A model file may be a stranger's, so the environment must also say where the secret may go."""
    name = settings.secret_env
    if name is None:
        return {}
    if os.environ.get(f"{name}_URL") != settings.url:
        raise RemoteError(f"was not asked, because {name}_URL is not set to its url")
    secret = os.environ.get(name, "").strip()
    if not re.fullmatch("[ -~]+", secret):
        raise RemoteError(f"was not asked, because {name} is not set to one line of ASCII")
    return {settings.secret_header: secret}


@contextmanager
def _hanging_up(line: socket.socket, seconds: float) -> Iterator[None]:
    """A socket's timeout starts afresh with each byte, so a drip could hold the connection for ever."""

    def hang_up() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    timer = Timer(seconds, hang_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _read(response: HTTPResponse) -> object:
    if response.status != 200:
        redirect = " (redirects are not followed)" * (300 <= response.status < 400)
        raise RemoteError(f"answered with status {response.status}{redirect}")
    body = bytearray(MOST_BYTES + 1)  # a fixed buffer holds whatever lengths the response claims
    size = response.readinto(body)
    if size > MOST_BYTES:
        raise RemoteError(f"answered with more than {MOST_BYTES:,} bytes")
    try:
        return json.loads(body[:size])
    except (ValueError, RecursionError):
        raise RemoteError("answered with something other than JSON") from None
