"""`whyrec mcp`."""

from typing import Annotated

from typer import Option

from whyrec.cli.query_options import ModelPath
from whyrec.cli.stored import StoreUrl


def mcp(
    model: ModelPath,
    write: Annotated[bool, Option("--write", help="Also let it record events and dismissals in the store.")] = False,
    store: StoreUrl = None,
) -> None:
    """Give an AI assistant the model as tools, by MCP.

    The assistant's program starts this command, and talks to it over standard input and output. It needs the extra mcp.
    """
    from whyrec.service.assistants.extra import check_installed

    check_installed()
    from whyrec.service.assistants.server import over_stdio

    over_stdio(model, store, write)
