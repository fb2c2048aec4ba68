"""Errors as RFC 9457 problem details."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from byre_notify.herd.changes import Conflict
from byre_notify.storage.site import DATABASE_OUTAGES
from byre_shared.config.editing import NotSaved
from byre_shared.errors import InputError
from byre_shared.storage.store import STORE_ERRORS

MEDIA_TYPE = "application/problem+json"
_MOST_FAULTS = 5


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["limit: should be less than or equal to 200"])


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "The request is refused, and `detail` says why",
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def _describe(fault: dict[str, Any]) -> str:
    """Never repeats the value, which may be a secret."""
    place = ".".join(str(part) for part in fault["loc"][1:]) or fault["loc"][0]
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{place[:80]}: {message}".encode(errors="replace").decode()


def _answer(_request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return problem(422, "; ".join(map(_describe, error.errors()[:_MOST_FAULTS])))
        case Conflict() | NotSaved():
            return problem(409, str(error))
        case InputError():
            return problem(422, str(error))
    if isinstance(error, (*DATABASE_OUTAGES, *STORE_ERRORS)):
        return problem(503, "the database or the clip store is down or full", {"Retry-After": "5"})
    return problem(500, "a fault in Byre; its log has the details")


def install(app: FastAPI) -> None:
    known = (HTTPException, RequestValidationError, InputError, *DATABASE_OUTAGES, *STORE_ERRORS)
    for kind in (*known, Exception):
        app.add_exception_handler(kind, _answer)
