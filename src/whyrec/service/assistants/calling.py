"""From a tool's name and arguments to its answer, through the checks that a request to a route passes."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from whyrec.errors import QueryError, suggestion
from whyrec.options import parse
from whyrec.service.access import Caller
from whyrec.service.assistants.shortening import tidy
from whyrec.service.assistants.tools import TOOLS, Tool
from whyrec.service.catalogue import Json
from whyrec.service.desk import Desk
from whyrec.service.problems import RefusalError

_OPTION = re.compile(r"(?<![\w'-])--([a-z][a-z-]*)")


def offered(desk: Desk, caller: Caller) -> list[Tool]:
    tools = []
    for tool in TOOLS.values():
        with suppress(RefusalError):
            _admit(tool, desk, caller)
            tools.append(tool)
    return tools


def _admit(tool: Tool, desk: Desk, caller: Caller) -> None:
    if tool.permit.scope == "write" and "write" not in caller.scopes:
        advice = "start `whyrec mcp` with --write, or connect with a key that has the scope write"
        raise RefusalError(403, f"This connection is read-only. Ask the user to {advice}.")
    tool.permit.check(caller)
    if tool.basis and not tool.basis.is_in(desk.live.fitted.engine.corpus):
        advice = "Use `recommend` for a list, or `find` for one item."
        raise RefusalError(422, f"This model has no {tool.basis.name}. {advice}")


async def call(desk: Desk, caller: Caller, name: str, arguments: Json) -> Json:
    if name not in TOOLS:
        advice = suggestion(name, [tool.name for tool in offered(desk, caller)])
        raise QueryError(f"There is no tool {name!r:.60}. {advice}")
    _admit(tool := TOOLS[name], desk, caller)
    desk.limits.check_body(to_json(arguments))
    given = {field: value for field, value in arguments.items() if value is not None}
    asked = parse(tool.body, _defaults(tool, caller) | given, QueryError)
    try:
        answer: Json = tidy(await tool.run(desk, caller, asked))
    except QueryError as error:
        raise QueryError(f"{_as_arguments(str(error), tool)} {tool.advice}".strip()) from None
    return answer


def _defaults(tool: Tool, caller: Caller) -> Json:
    """An assistant can mend a wrong id, so it is told of one. Unless its key is bound, it speaks of others."""
    usual = {"strict": True, "voice": "they" if caller.user is None else "you"}
    return {name: value for name, value in usual.items() if name in tool.body.model_fields}


def _as_arguments(message: str, tool: Tool) -> str:
    """The library's advice may name an option of the command line."""

    def argument(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"`{name}`" if name in tool.body.model_fields else option[0]

    return _OPTION.sub(argument, message)


def schema(tool: Tool, caller: Caller) -> Json:
    whole = _schema(tool.name)
    if caller.user is None or "user" not in whole["properties"]:
        return whole
    own = {"type": "string", "enum": [caller.user], "description": "Give it: it is the user that you act for."}
    return whole | {"properties": whole["properties"] | {"user": own}}


@cache
def _schema(name: str) -> Json:
    tool, known = TOOLS[name], TOOLS[name].body.model_fields
    fields: dict[str, Any] = {field: (known[field].annotation, known[field]) for field in tool.arguments.split()}
    shown: type[BaseModel] = create_model(name, **fields)
    return shown.model_json_schema(schema_generator=_Terse)


class _Terse(GenerateJsonSchema):
    """Every word of a schema is in the assistant's context on every turn."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> Json:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return {key: value for key, value in super().default_schema(schema).items() if key != "default" or value}
