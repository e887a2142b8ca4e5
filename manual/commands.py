"""The commands and their options, as `--help` knows them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from manual.markup import codes, prose, table
from whyrec.cli.app import app

SHARED = 8  # an option of this many commands is described once
HEADS = ["argument or option", "default", "meaning"]


def page() -> Iterator[str]:
    root = get_command(app)
    commands = dict(walk("whyrec", root))
    uses = Counter(row for command in commands.values() for row in _rows(command) if row[0].startswith("`-"))
    shared = [row for row, count in uses.items() if count >= SHARED]
    yield "# Commands"
    yield "Results go to standard output, and notes to standard error. A mistake gives one message and the status 2."
    for name, command in commands.items():
        rows = _rows(command)
        yield f"## {name}"
        yield prose(command.help)
        yield table(HEADS, [row for row in rows if row not in shared])
        if others := [row[0].strip("`").split()[0].rstrip(",") for row in rows if row in shared]:
            yield f"It takes these [shared options](#shared-options): {codes(others)}."
    yield "## Shared options"
    yield "Most of them set a [field of the query](queries.md), where more is said of it."
    yield table(HEADS, shared)


def walk(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from walk(f"{name} {word}", below)


def _rows(command: Any) -> list[tuple[str, str, str]]:
    context = command.context_class(command)
    return [(_usage(one, context), _default(one), prose(one.help)) for one in command.params if not one.hidden]


def _usage(parameter: Any, context: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar or parameter.name.upper()}`"
    return f"`{parameter.get_help_record(context)[0]}`"


def _default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    default = parameter.default
    return f"`{default}`" if isinstance(default, str | int | float) and default is not False else ""
