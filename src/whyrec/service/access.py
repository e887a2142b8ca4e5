"""Who is calling, and what they may do."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, Request

from whyrec.service import sessions
from whyrec.service.keys import SCOPES, Keys
from whyrec.service.problems import RefusalError
from whyrec.service.strangers import Strangers

Scope = Literal["public", "read", "write", "admin"]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class Caller:
    key: str  # the key's id, which is no secret
    scopes: frozenset[str]
    user: str | None = None  # the one user or company that it may see and act as

    def must_be(self, user: str | None) -> None:
        """The refusal is the same whether or not that user exists."""
        if self.user is not None and user != self.user:
            raise RefusalError(403, f"This key is for {self.user!r} alone. Give that as `user`, or use another key.")


LOCAL = Caller("local", frozenset(SCOPES))


@dataclass(frozen=True)
class Permit:
    scope: Scope
    bound: bool  # whether a key that is bound to a user may call; the route must then hold it to that user
    raw: bool = False  # whether the body is part of a file, and not JSON

    def check(self, caller: Caller) -> None:
        if self.scope not in caller.scopes:
            raise RefusalError(403, f"This route needs a key with the scope {self.scope}. Use such a key.")
        if caller.user is not None and not self.bound:
            raise RefusalError(403, "This route concerns other users, so it needs a key that is bound to none.")


def needs(scope: Scope, *, bound: bool = False, raw: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Opens a route. One without this mark is refused to everyone."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["permit"] = Permit(scope, bound, raw)
        return endpoint

    return mark


def permit_of(route: object) -> Permit | None:
    return getattr(getattr(route, "endpoint", None), "permit", None)


def authenticate(request: Request) -> Caller:
    """The one place where a request becomes a caller. It may read the store, so it runs in a thread."""
    desk, address = request.app.state.desk, request.client.host if request.client else ""
    strangers: Strangers = desk.strangers
    keys: Keys = desk.store.keys
    cookie = request.cookies.get(sessions.COOKIE)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (key := strangers.find(address, secret.strip(), keys.find)):
        return Caller(key.id, key.scopes, key.user)
    if not scheme and cookie and (key := strangers.find(address, cookie, keys.find_session)):
        sessions.check_token(request)
        return Caller(key.id, key.scopes, key.user)
    if scheme or keys.required():
        strangers.count(address)
        lack = "The key is unknown or revoked" if scheme else "This needs a key"
        advice = "Send one from `whyrec keys add`, as the header Authorization: Bearer KEY."
        raise RefusalError(401, f"{lack}. {advice}", {"WWW-Authenticate": "Bearer"})
    check_local(request)
    return LOCAL


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_local(request: Request) -> None:
    """Without keys, neither another machine nor another site's page in a local browser may call."""
    headers = request.headers
    host = headers.get("host", "")
    try:
        named = urlsplit(f"//{host}").hostname
    except ValueError:
        named = None
    proxied = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
    if proxied or not is_loopback(named) or (request.client and not is_loopback(request.client.host)):
        raise RefusalError(
            403, "Without keys, this service answers only at localhost. Make one with `whyrec keys add`."
        )
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    if foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise RefusalError(403, "Without keys, pages of other origins may not call. Open this address directly.")


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Calling = Annotated[Caller, Depends(_caller)]
"""As a route's parameter, the caller: its `key`, its `scopes`, and the `user` that it is bound to."""
