"""The SDK is an extra, and slow to load, so nothing imports it until an assistant is to be served."""

from importlib.util import find_spec

from whyrec.service.problems import RefusalError


def check_installed() -> None:
    if find_spec("mcp") is None:
        raise RefusalError(503, "Serving an assistant needs the MCP SDK. Install it with: pip install 'whyrec[mcp]'")
