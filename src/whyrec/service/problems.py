"""Every error, in one JSON shape."""

import json
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from whyrec.errors import WhyrecError
from whyrec.options import Options, describe_fault
from whyrec.service.store_errors import ConflictError, MissingError, StoreDownError
from whyrec.service.telemetry import log_store_fault

CODES = {
    400: "bad_request",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "conflict",
    413: "too_large",
    415: "not_json",
    422: "invalid",
    429: "too_many",
    500: "fault",
    503: "unavailable",
}


class Fault(BaseModel):
    code: str = Field(description=f"One of {', '.join(CODES.values())}.")
    message: str = Field(description="The cause and the next step.")


class Error(BaseModel):
    error: Fault


class RefusalError(WhyrecError):
    """A request that gets this status."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def problem(status: int, message: str) -> dict[str, dict[str, str]]:
    return {"error": {"code": CODES.get(status, CODES[400]), "message": message}}


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(problem(status, message)), status, headers, "application/json")


def status_of(error: WhyrecError) -> int:
    if isinstance(error, RefusalError):
        return error.status
    return {ConflictError: 409, MissingError: 404, StoreDownError: 503}.get(type(error), 422)


def as_response(error: WhyrecError) -> Response:
    if isinstance(error, StoreDownError):
        log_store_fault(error)
        return refusal(503, str(error), {"Retry-After": "1"})
    return refusal(status_of(error), str(error), error.headers if isinstance(error, RefusalError) else None)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(WhyrecError)
    async def _ours(_: Request, error: WhyrecError) -> Response:
        return as_response(error)

    @app.exception_handler(HTTPException)
    async def _routing(_: Request, error: HTTPException) -> Response:
        return refusal(error.status_code, f"{error.detail}. The routes are listed at /docs.", error.headers)

    @app.exception_handler(RequestValidationError)
    async def _invalid(request: Request, error: RequestValidationError) -> Response:
        fault, body = error.errors()[0], request.scope["route"].body_field
        if tuple(fault["loc"]) == ("body",) and fault["type"] != "value_error":
            return refusal(422, "The body should be a JSON object, such as {}.")
        kind = body.field_info.annotation if body else Options
        return refusal(422, describe_fault({**fault, "loc": fault["loc"][1:]}, kind))  # type: ignore[typeddict-item]
