"""The dashboard's place in the application: its routes, files, headers and error page."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import MutableHeaders
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.api.auth import wants_page
from benchyard.api.dashboard.rendering import STATIC, render
from benchyard.api.dashboard.views import ROUTERS

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class BrowserRules:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                # A static file's URL holds a digest of its content.
                lasts = scope["path"].startswith("/static/") and message["status"] < 400
                caching = "max-age=31536000, immutable" if lasts else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        await self._app(scope, receive, send_with_rules)


def add_dashboard(app: FastAPI) -> None:
    app.mount("/static", StaticFiles(directory=STATIC))
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    for kind, handler in app.exception_handlers.items():
        app.exception_handlers[kind] = _as_page_for_browsers(handler)


def _as_page_for_browsers(answer_with_problem: Any) -> Any:
    async def answer(request: Request, error: Exception) -> Response:
        response: Response = await answer_with_problem(request, error)
        if not wants_page(request):
            return response
        page = render("problem.html", problem=json.loads(bytes(response.body)))
        return HTMLResponse(page, response.status_code)

    return answer
