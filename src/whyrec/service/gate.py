"""What every request passes through: its key, scope, rate and size are checked before any route sees it."""

import time
from secrets import token_hex

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyrec.errors import WhyrecError
from whyrec.service import access
from whyrec.service.lanes import GroupLane
from whyrec.service.limits import Allowances, Limits
from whyrec.service.problems import RefusalError, as_response, refusal
from whyrec.service.store_errors import StoreDownError
from whyrec.service.telemetry import Metrics, log, log_fault

_MOST_UNCHECKED = 10_000
_HEADERS = {  # a route may set its own
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"referrer-policy": b"same-origin",
}


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits, metrics: Metrics) -> None:
        self._app, self._limits, self._metrics, self._allowances = app, limits, metrics, Allowances("This key")
        self._checking = GroupLane[Request, access.Caller]("requests", _MOST_UNCHECKED)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        began, id_, status = time.perf_counter(), token_hex(8), 0
        request, route = Request(scope, receive), _route(scope)

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], list(message.get("headers", ()))
                missing = [header for header in _HEADERS.items() if header[0] not in dict(own)]
                message["headers"] = [*own, *missing, (b"x-request-id", id_.encode())]
            await send(message)

        try:
            if route is not None:  # else the router says 404 or 405
                permit = await self._admit(request, route)
                receive = _replaying(await self._body(request, permit.raw), receive)
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            status = 499
        except WhyrecError as error:
            await as_response(error)(scope, receive, sending)
        except Exception as error:
            log_fault(error, id_)
            if not status:
                await refusal(500, f"The service failed. Its log has request {id_}.")(scope, receive, sending)
        name = f"{scope['method']} {route.path}" if route and hasattr(route, "path") else "unknown"
        seconds, caller = time.perf_counter() - began, getattr(request.state, "caller", None)
        self._metrics.count(name, status, seconds)
        log("request", request=id_, route=name, status=status, ms=round(seconds * 1e3, 1), key=caller and caller.key)
        return None

    async def _admit(self, request: Request, route: BaseRoute) -> access.Permit:
        permit = access.permit_of(route)
        if permit is None:
            raise RefusalError(403, "This route declares no scope, so nobody may call it.")
        if permit.scope != "public":
            request.state.caller = caller = await self._checking.run(_callers, request)
            self._allowances.spend(caller.key, self._limits.rate if caller.user is None else self._limits.bound_rate)
            permit.check(caller)
        return permit

    async def _body(self, request: Request, raw: bool) -> bytes:
        most, body = self._limits.body_bytes, bytearray()
        too_large = RefusalError(413, f"A body may have at most {most:,} bytes. Send less.", {"Connection": "close"})
        stated = request.headers.get("content-length", "")
        if stated.isdecimal() and float(stated) > most:
            raise too_large
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
        if (
            body
            and not raw
            and request.scope["path"].removeprefix(request.scope.get("root_path", "")).startswith("/v1/")
        ):
            if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise RefusalError(415, "Send the body as JSON, with the header Content-Type: application/json.")
            self._limits.check_body(bytes(body))
        return bytes(body)


def _callers(requests: list[Request]) -> list[access.Caller | Exception]:
    """Requests that differ only in their bodies come from one caller."""
    known, callers = dict[object, access.Caller](), list[access.Caller | Exception]()
    for request in requests:
        scope = request.scope
        headers = (header for header in scope["headers"] if header[0] != b"content-length")
        same = request.client and request.client.host, scope["method"], scope["path"], scope["query_string"], *headers
        try:
            callers.append(known.get(same) or known.setdefault(same, access.authenticate(request)))
        except StoreDownError:
            raise  # for all of them, who would each wait for it in turn
        except Exception as error:
            callers.append(error)
    return callers


def _route(scope: Scope) -> BaseRoute | None:
    return next((route for route in scope["app"].routes if route.matches(scope)[0] == Match.FULL), None)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def again() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return again
