"""`/mcp`. The gate admits the request as it does any other, and each tool then has its own permit."""

from dataclasses import replace

from fastapi import APIRouter, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from whyrec.service.access import LOCAL, Calling, needs
from whyrec.service.assistants.extra import check_installed
from whyrec.service.desk import AtDesk

router = APIRouter(include_in_schema=False)
READER = replace(LOCAL, scopes=frozenset({"read"}))


class _Delegated(Response):
    """The SDK reads the request and writes the reply itself."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.post("/mcp", summary="The model as tools for an assistant, by MCP's Streamable HTTP")
@needs("read", bound=True)
def mcp(desk: AtDesk, caller: Calling) -> Response:
    """An assistant writes only with a key that has the scope write, even where the service needs no keys."""
    check_installed()
    from whyrec.service.assistants.server import over_http  # in a thread, so other requests go on meanwhile

    return _Delegated(over_http(desk, READER if caller == LOCAL else caller))
