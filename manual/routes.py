"""The HTTP API, from the OpenAPI description that the service gives."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from fastapi import FastAPI
from fastapi.testclient import TestClient

import whyrec
from manual.markup import TAGS, codes, prose, table
from whyrec.service.app import create_app

HEADS = ["name", "in", "meaning"]


@cache
def small_app() -> FastAPI:
    """A service that has run and stopped, and so has described itself and let go of its files."""
    with TemporaryDirectory() as folder:
        events = pl.DataFrame({"user": ["ann"], "item": ["tea"]})
        whyrec.fit(events=events, sources=["popular"]).save(path := Path(folder, "a.whyrec"))
        app = create_app(path)
        with TestClient(app, base_url="http://localhost", client=("127.0.0.1", 1)) as client:
            client.get("/openapi.json").raise_for_status()
    return app


def page() -> Iterator[str]:
    whole = small_app().openapi_schema
    groups: dict[str, list[str]] = {}
    for path, operations in whole["paths"].items():
        for method, operation in operations.items():
            blocks = _route(f"{method.upper()} {path}", operation, whole["components"]["schemas"])
            groups.setdefault(operation.get("tags", ["Other"])[0], []).extend(blocks)
    yield "# HTTP routes"
    yield "A running service gives the whole schema of each body and answer at `/docs` and `/openapi.json`."
    yield "`/mcp` has the [tools for assistants](tools.md)."
    for tag, blocks in groups.items():
        yield f"## {tag}"
        yield from blocks


def _route(name: str, operation: dict[str, Any], schemas: dict[str, Any]) -> Iterator[str]:
    yield f"### {name}"
    summary = operation["summary"]  # FastAPI's own is the function's name, in title case
    yield prose(None if summary.istitle() else f"{summary}. {operation.get('description', '')}")
    if (scope := operation["x-scope"]) == "public":
        yield "It needs no key."
    else:
        yield f"It needs the scope `{scope}`" + ("." if operation["x-bound-keys"] else ", and a key bound to no user.")
    rows = [_row(own["name"], own["in"], own) for own in operation.get("parameters", ()) if own["in"] != "path"]
    content = operation.get("requestBody", {}).get("content", {})
    body = content.get("application/json", {}).get("schema", {})
    body = schemas.get(body.get("$ref", "").rpartition("/")[2], body)
    fields = {key: own for key, own in body.get("properties", {}).items() if not (key in TAGS and "const" in own)}
    if fields.keys() >= whyrec.Query.model_fields.keys():
        fields = {key: own for key, own in fields.items() if key not in whyrec.Query.model_fields}
        yield "The body takes the [fields of a query](queries.md)."
    elif content and not fields:
        yield f"The body is {codes(content)}."
    rows += [_row(key, "body", {**own, "required": key in body.get("required", ())}) for key, own in fields.items()]
    yield table(HEADS, rows)


def _row(name: str, place: str, field: dict[str, Any]) -> list[str]:
    return [f"`{name}`" + " (required)" * field.get("required", False), place, prose(field.get("description"))]
