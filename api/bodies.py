"""Request bodies: bounded in size and depth, and JSON whatever their Content-Type says."""

from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, override

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from benchyard import limits
from benchyard.errors import TooLarge
from benchyard.models.documents import parse_json

_PARSED_AT_ONCE_BYTES = 4096
"""Parsing less is quicker than handing it to a thread."""


class _ParsedRequest(Request):
    def __init__(self, request: Request, content: bytes, document: Any) -> None:
        # `curl -d` labels JSON as a form. No form can write, so no web page gains.
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        super().__init__(request.scope, request.receive)
        self._content, self._document = content, document

    @override
    async def body(self) -> bytes:
        return self._content

    @override
    async def json(self) -> Any:
        return self._document


class JsonRoute(APIRoute):
    @override
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_parsed(request: Request) -> Response:
            content = b"".join(
                [chunk async for chunk in bounded_chunks(request, limits.BODY_BYTES)]
            )
            is_small = len(content) < _PARSED_AT_ONCE_BYTES
            document = (
                parse_json(content) if is_small else await run_in_threadpool(parse_json, content)
            )
            return await handle(_ParsedRequest(request, content, document))

        return handle_parsed if self.body_field else handle


async def bounded_chunks(
    request: Request, limit: int | Callable[[bytes], int]
) -> AsyncIterator[bytes]:
    """The limit may depend on how the body starts.

    Starlette's own limit answers in plain text, and does not say what the limit is.
    """
    start, received = b"", 0

    def check(size: int) -> None:
        if size > (most := limit if isinstance(limit, int) else limit(start)):
            raise TooLarge(f"this request's body may have {most // 2**20} MiB")

    announced = int(request.headers.get("content-length", 0))
    check(announced)
    async for chunk in request.stream():
        start, received = (start + chunk[:64])[:64], received + len(chunk)
        check(max(announced, received))
        yield chunk
