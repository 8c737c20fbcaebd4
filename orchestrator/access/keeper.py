"""What an admin can do with tokens, and the checks on whoever would run a job."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta

from benchyard.errors import Forbidden, InvalidInput, Unauthorized
from benchyard.models import Deed, JobRequest, NewToken, Page, Token, TokenRequest
from benchyard.models.project import Allowed
from benchyard.orchestrator.access.allowance import check_allowed
from benchyard.orchestrator.access.grant import ADMIN, Grant, current
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.store import Store

PREFIX = "byt_"
_USUAL_LIFE = timedelta(days=365)
_NOT_APART = (
    "benchmarks run as the service's own user, and can read its secrets, so only an admin may run "
    "them; set BENCHYARD_BENCHMARK_USER"
)


class Keeper:
    def __init__(self, store: Store, runs_apart: bool) -> None:
        """`runs_apart`: benchmarks have an OS user of their own."""
        self._store, self._runs_apart = store, runs_apart

    def add_token(self, request: TokenRequest) -> NewToken:
        now = datetime.now(UTC)
        expires_at = (
            request.expires_at if "expires_at" in request.model_fields_set else now + _USUAL_LIFE
        )
        if expires_at and expires_at <= now:
            raise InvalidInput(("expires_at", "has passed"))
        if request.name == ADMIN.name:
            raise InvalidInput(("name", "is that of the service's own token"))
        secret = PREFIX + secrets.token_hex(24)
        values = request.model_dump() | {"expires_at": expires_at and expires_at.timestamp()}
        return NewToken(**dict(self._store.tokens.add(values, _digest(secret))), token=secret)

    def tokens(self, limit: int, cursor: str | None = None) -> Page[Token]:
        return page(self._store.tokens.all(limit + 1, number(cursor) or 0), limit)

    def revoke(self, token_id: int) -> Token:
        return self._store.tokens.revoke(token_id)

    def audit(self, token: str | None, limit: int, cursor: str | None = None) -> Page[Deed]:
        return page(self._store.tokens.deeds(token, limit + 1, number(cursor)), limit)

    def grant_of(self, secret_or_id: str | int) -> Grant | None:
        """Raises `Unauthorized` for a token that was good once."""
        key = _digest(secret_or_id) if isinstance(secret_or_id, str) else secret_or_id
        if not (token := self._store.tokens.find(key)):
            return None
        if token.revoked_at:
            raise Unauthorized(f"the token {token.name!r} was revoked on {token.revoked_at:%F}")
        if token.expires_at and token.expires_at <= datetime.now(UTC):
            raise Unauthorized(f"the token {token.name!r} expired on {token.expires_at:%F}")
        return Grant.of(token)

    def admit_to_run(self, project: str | None = None) -> None:
        grant = current()
        grant.require("run", project)
        if "admin" not in grant.scopes and not self._runs_apart:
            raise Forbidden(_NOT_APART)

    def admit(self, request: JobRequest) -> None:
        """Where a project has no allowance, an admin may use anything and others nothing."""
        self.admit_to_run(request.project)
        allowed = self._store.projects.get(request.project).allowed
        if allowed is not None or "admin" not in current().scopes:
            check_allowed(request, Allowed.model_validate(allowed or {}))


def _digest(secret: str) -> bytes:
    """A token has too much entropy to be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()
