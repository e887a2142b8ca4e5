"""The tools, on the SDK's two transports."""

import math
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json
from starlette.types import ASGIApp, Receive, Scope, Send

from whyrec.errors import WhyrecError
from whyrec.service.access import Caller
from whyrec.service.assistants.calling import call, offered, schema
from whyrec.service.assistants.tools import INSTRUCTIONS
from whyrec.service.desk import Desk
from whyrec.service.limits import Limits
from whyrec.service.live import Live
from whyrec.service.store_place import has_store
from whyrec.service.telemetry import log_fault


def server_for(desk: Desk, caller: Caller) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=schema(tool, caller),
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.permit.scope == "read", destructive_hint=False, open_world_hint=False
                ),
            )
            for tool in offered(desk, caller)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: ServerRequestContext[Any], asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer = await call(desk, caller, asked.name, asked.arguments or {})
        except WhyrecError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        except Exception as error:  # the SDK would log its message, which may quote the request
            log_fault(error, id_ := token_hex(8))
            text = f"whyrec failed, through no fault of this call. Tell the user that its log has request {id_}."
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        content = types.TextContent(text=to_json(answer).decode())  # for clients that pass on only text
        return types.CallToolResult(content=[content], structured_content=answer)

    return Server(
        "whyrec",
        version=version("whyrec"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda _: None,  # no argument travels in a header
    )


def over_http(desk: Desk, caller: Caller) -> ASGIApp:
    """For one request. There is no session, so any worker can answer and a revoked key stops at once."""
    transport = StreamableHTTPSessionManager(
        server_for(desk, caller), stateless=True, json_response=True, max_request_body_size=desk.limits.body_bytes
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    return app


def over_stdio(model: Path, store: str | None, write: bool) -> None:
    """Until the client closes standard input. Without `write`, a model that has no store gets none."""
    caller = Caller("stdio", frozenset(("read", "write") if write else ("read",)))

    async def run(server: Server[Any]) -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with TemporaryDirectory(prefix="whyrec-mcp-") as folder:
        live = Live(model, store if write or has_store(model, store) else Path(folder, "empty.sqlite"))
        with closing(Desk(live, Limits())) as desk:
            desk.store.lists.days = math.inf  # how long served lists are kept is for the service to say
            live.start()
            anyio.run(run, server_for(desk, caller))
