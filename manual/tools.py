"""The tools for assistants, as the MCP server describes them."""

from collections.abc import Iterator

from manual.markup import codes, prose
from whyrec.service.assistants.tools import TOOLS


def page() -> Iterator[str]:
    yield "# Tools for assistants"
    yield "[`whyrec mcp` and `/mcp`](../assistants.md) offer these. A tool's schema describes each argument."
    for name, tool in TOOLS.items():
        yield f"## {name}"
        yield prose(tool.description)
        if tool.arguments:
            yield f"It takes {codes(tool.arguments.split())}."
        needs = [f"the scope `{tool.permit.scope}`"]
        needs += ["a key bound to no user"] * (not tool.permit.bound)
        needs += [f"a model with {tool.basis.name}"] if tool.basis else []
        yield f"It needs {', and '.join(needs)}."
