"""The OpenAPI description, and a page of it that loads nothing and runs no script."""

from functools import cache
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, Template

from whyrec.service.access import needs, permit_of
from whyrec.service.desk import as_json
from whyrec.service.problems import Error

router = APIRouter(include_in_schema=False)
_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}
_REFUSAL = {
    "description": "The cause and the next step.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}


def specification(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is not None:
        return app.openapi_schema
    whole = get_openapi(title=app.title, version=app.version, routes=app.routes)
    schemas, error = (
        whole["components"]["schemas"],
        Error.model_json_schema(ref_template="#/components/schemas/{model}"),
    )
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    schemas |= error.pop("$defs") | {"Error": error}
    for schema in schemas.values():
        schema.get("properties", {}).get("strict", {})["default"] = False  # the library's is true
    whole["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for route in app.routes:
        if isinstance(route, APIRoute) and route.include_in_schema and (permit := permit_of(route)):
            for method in route.methods or ():
                operation = whole["paths"][route.path_format][method.lower()]
                operation["responses"].pop("422", None)
                operation["responses"] |= {"4XX": _REFUSAL, "503": _REFUSAL}
                operation["operationId"] = route.name.replace("-", "_")
                operation |= {"x-scope": permit.scope, "x-bound-keys": permit.bound}
                operation["security"] = [] if permit.scope == "public" else [{"key": []}]
    app.openapi_schema = whole
    return whole


@router.get("/openapi.json")
@needs("public")
def openapi(request: Request) -> Response:
    return as_json(specification(request.app))


@router.get("/docs")
@needs("public")
def docs(request: Request) -> Response:
    whole = specification(request.app)
    groups: dict[str, list[tuple[str, str, Any]]] = {}
    for path, operations in whole["paths"].items():
        for method, operation in operations.items():
            groups.setdefault(operation.get("tags", ["Other"])[0], []).append((method.upper(), path, operation))
    page = _template().render(info=whole["info"], groups=groups, schemas=whole["components"]["schemas"])
    return HTMLResponse(page, headers=_POLICY)


@cache
def _template() -> Template:
    return Environment(loader=PackageLoader("whyrec.service"), autoescape=True).get_template("reference.html")
