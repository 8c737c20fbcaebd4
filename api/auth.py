"""Who a request is from. All but the health checks and signing in need the token or a session."""

import hmac
import ipaddress
import secrets
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from benchyard.api.problems import problem
from benchyard.errors import BenchyardError, Unauthorized
from benchyard.models.access import Scope
from benchyard.orchestrator.access.grant import ADMIN, Grant, granted
from benchyard.orchestrator.access.keeper import PREFIX, Keeper

KEY_HEADER = "Benchyard-Key"
SESSION_SECONDS = 30 * 86_400
_HEALTH = ("/healthz", "/readyz")
_NO_TOKEN = "send `Authorization: Bearer TOKEN`, with BENCHYARD_TOKEN or the data folder's token"
_STRANGER = Grant("stranger", frozenset())
_NO_KEY = "this browser may only read; sign in again to change anything"


@dataclass(frozen=True)
class Caller:
    grant: Grant
    session: str | None = None
    """A browser's. It is no secret."""
    may_write: bool = True

    def require(self, scope: Scope) -> None:
        if scope != "read" and not self.may_write:
            raise Unauthorized(_NO_KEY)
        self.grant.require(scope)


class Session(NamedTuple):
    """Browsers send a cookie to every port of a host, and so to other users' servers.

    So the cookie only reads. Writing also takes the key, which the browser keeps for our origin
    alone, sends as a header, and can get from no page. That also stops forged requests.
    """

    cookie: str
    key: str


class Credentials:
    def __init__(self, token: str, keeper: Keeper) -> None:
        """`token` is the service's own, and `keeper` has the others."""
        self._token, self._keeper = token, keeper

    async def sign_in(self, token: str) -> Session | None:
        try:
            grant = await self._grant_of(token)
        except Unauthorized:
            return None
        if not (grant and "read" in grant.scopes):
            return None
        end = int(time.time()) + SESSION_SECONDS
        return self._session(f"{end}-{grant.token_id}-{grant.issued}-{secrets.token_hex(8)}")

    async def identify(self, request: Request) -> Caller | None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            grant = await self._grant_of(bearer.strip())
            return Caller(grant) if grant else None
        cookie = request.cookies.get(cookie_name(request), "")
        name = cookie.partition(".")[0]
        session = self._session(name)
        if not _equal(cookie, session.cookie):
            return None
        end, token_id, issued = map(int, name.split("-")[:3])
        try:
            grant = await run_in_threadpool(self._keeper.grant_of, token_id) if token_id else ADMIN
        except Unauthorized:
            return None
        has_key = _equal(request.headers.get(KEY_HEADER, ""), session.key)
        return (
            Caller(grant, name, has_key)
            if grant and grant.issued == issued and end > time.time()
            else None
        )

    async def _grant_of(self, token: str) -> Grant | None:
        if _equal(token, self._token):
            return ADMIN
        return (
            await run_in_threadpool(self._keeper.grant_of, token)
            if token.startswith(PREFIX)
            else None
        )

    def _session(self, name: str) -> Session:
        def signed(purpose: str) -> str:
            digest = hmac.digest(self._token.encode(), f"{purpose} {name}".encode(), "sha256")
            return f"{name}.{digest.hex()}"

        return Session(signed("read"), signed("write"))


class Gate:
    """A middleware, so that no route can be left open and no body is read for a stranger."""

    def __init__(self, app: ASGIApp, credentials: Credentials, hosts: Iterable[str]) -> None:
        self._app, self._credentials = app, credentials
        names = ("localhost", socket.gethostname(), *hosts)
        self._hosts = {_host_name(name) for name in names if name.strip()}

    async def __call__(self, scope: Connection, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, caller = Request(scope), None
        try:
            if scope["path"] not in _HEALTH:
                caller = await self._credentials.identify(request)
            refusal = self._refusal(request, caller)
        except BenchyardError as error:
            # The cause of an outage may name the database's host, and this may be a stranger.
            is_token = isinstance(error, Unauthorized)
            refusal = (
                unauthorized(str(error))
                if is_token
                else problem(503, "the database does not answer")
            )
        request.state.caller = caller
        with granted(caller.grant if caller else _STRANGER):
            await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: Request, caller: Caller | None) -> Response | None:
        path = request.scope["path"]
        if path in _HEALTH or (caller and not caller.session):
            return None
        is_open = path == "/login" or path.startswith("/static/")
        if not (caller or is_open or wants_page(request)):
            return unauthorized()
        if not self._is_ours(host := _host_name(request.headers.get("host", ""))):
            cure = f"start the service with BENCHYARD_HOSTS={host}, or use its IP address"
            return problem(400, f"the dashboard is not served under the name {host!r}; {cure}")
        if is_open:
            return None
        if not caller:
            wanted = f"{path}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
            query = "" if wanted == "/" else "?" + urlencode({"next": wanted})
            return RedirectResponse(f"/login{query}", 303)
        is_reading = request.method in ("GET", "HEAD")
        return None if is_reading or caller.may_write else unauthorized(_NO_KEY)

    def _is_ours(self, host: str) -> bool:
        """Any site can point a name of its own at this machine, but not an address."""
        try:
            return bool(host in self._hosts or ipaddress.ip_address(host.strip("[]")))
        except ValueError:
            return False


def caller_of(request: Request) -> Caller | None:
    caller: Caller | None = request.state.caller
    return caller


def cookie_name(request: Request) -> str:
    """With the port, so that two services on one host keep their sessions apart."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"benchyard-{port}" if port.isascii() and port.isdigit() else "benchyard"


def wants_page(request: Request) -> bool:
    """A browser that is going somewhere, as against a program or a page's script."""
    return (
        "text/html" in request.headers.get("accept", "")
        and "hx-request" not in request.headers
        and not request.scope["path"].startswith("/api/")
    )


def unauthorized(detail: str = _NO_TOKEN) -> Response:
    return problem(401, detail, headers={"WWW-Authenticate": "Bearer"})


def _host_name(host: str) -> str:
    """People also write a whole URL."""
    host = host.strip().lower().rpartition("://")[2].rstrip("/")
    name, _, port = host.rpartition(":")
    return name if name and port.isdigit() else host


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
