"""Records who ran or changed what, through the API or a page."""

import logging
import re

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.api.auth import caller_of
from benchyard.errors import Unavailable
from benchyard.orchestrator.store.tokens import Tokens, unrecorded

_log = logging.getLogger(__name__)
_MADE = re.compile(rb'\{"id":(\d+)')
# A worker asks where to join every two seconds.
_CHANGES_NOTHING = ("/api/v1/nodes/join", "/login", "/logout")


class Audit:
    """Bodies and queries are left out, since they may hold secrets."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (caller := caller_of(request := Request(scope))):
            await self._app(scope, receive, send)
            return
        changes = scope["method"] not in ("GET", "HEAD") and scope["path"] not in _CHANGES_NOTHING
        status, made, is_first = 500, None, True

        async def watching(message: Message) -> None:
            nonlocal status, made, is_first
            if message["type"] == "http.response.start":
                status, made = message["status"], Headers(scope=message).get("hx-redirect")
            elif is_first and status in (201, 202) and (found := _MADE.match(message["body"])):
                made, is_first = found[1].decode(), False
            await send(message)

        deed: dict[str, object] = {"token": caller.grant.name, "method": request.method}
        deed |= {"path": scope["raw_path"].decode("latin-1")[:500]}
        deed |= {"address": request.client and request.client.host}
        before = unrecorded.set(pending := dict(deed))
        try:
            await self._app(scope, receive, watching)
        finally:
            unrecorded.reset(before)
            # After an error, a transaction that had taken the record along may have failed.
            is_recorded = not pending and status < 400
            if status == 403 or (changes and not is_recorded and status not in range(400, 500)):
                await self._record(deed | {"status": status, "made": made})

    async def _record(self, deed: dict[str, object]) -> None:
        try:
            await run_in_threadpool(self._tokens.record, deed)
        except Unavailable:
            _log.error("the audit record could not be stored: %s", deed)
