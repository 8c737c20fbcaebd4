"""Every error as an RFC 9457 problem document."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from benchyard.errors import BenchyardError, InvalidInput, QueueFull
from benchyard.models.input import invalid_input

MEDIA_TYPE = "application/problem+json"


class Fault(BaseModel):
    field: str
    cause: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] = []


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": Problem,
        "description": f"Refused, as {MEDIA_TYPE}. `errors` names each field and its cause.",
    }
}


def problem(
    status: int,
    detail: str,
    faults: Sequence[tuple[str, str]] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    document = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        errors=[Fault(field=field, cause=cause) for field, cause in faults],
    )
    # The standard encoder escapes what UTF-8 cannot hold, such as a lone surrogate in a key.
    return Response(json.dumps(document.model_dump()), status, headers, MEDIA_TYPE)


def answer_errors_with_problems(app: FastAPI) -> None:
    @app.exception_handler(BenchyardError)
    async def ours(request: Request, error: BenchyardError) -> Response:
        faults = error.faults if isinstance(error, InvalidInput) else ()
        wait = {"Retry-After": str(error.retry_seconds)} if isinstance(error, QueueFull) else None
        return problem(error.status, str(error), faults, wait)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if any(each["loc"][0] == "path" for each in error.errors()):
            return problem(404, f"there is nothing at {request.url.path}")
        return await ours(request, invalid_input(x | {"loc": x["loc"][1:]} for x in error.errors()))

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return problem(500, "the service met an error; its log has the details")
