"""What the current request may do. The service's own work, and commands without one, may do all."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import get_args

from benchyard.errors import Forbidden
from benchyard.models import Token
from benchyard.models.access import Scope

_IMPLIED: dict[Scope, tuple[Scope, ...]] = {
    "write": ("read",),
    "run": ("read",),
    "admin": get_args(Scope),
}


@dataclass(frozen=True)
class Grant:
    name: str
    scopes: frozenset[Scope]
    projects: tuple[str, ...] | None = None
    token_id: int = 0
    """The service's own token has none."""
    issued: int = 0
    """When, in microseconds. After a restore an id may be another token's."""

    @classmethod
    def of(cls, token: Token) -> Grant:
        scopes = frozenset(x for scope in token.scopes for x in (scope, *_IMPLIED.get(scope, ())))
        return cls(
            token.name,
            scopes,
            tuple(token.projects) if token.projects else None,
            token.id,
            int(token.created_at.timestamp() * 1e6),
        )

    def require(self, scope: Scope, project: str | None = None) -> None:
        if scope not in self.scopes:
            raise Forbidden(f"this needs the scope {scope}, which the token {self.name!r} lacks")
        if project is not None and self.projects and project not in self.projects:
            own = ", ".join(self.projects)
            raise Forbidden(f"the token {self.name!r} is for {own}, and not for {project!r}")


ADMIN = Grant("admin", frozenset(get_args(Scope)))
_current = ContextVar("grant", default=ADMIN)
current = _current.get


@contextmanager
def granted(grant: Grant) -> Iterator[None]:
    before = _current.set(grant)
    try:
        yield
    finally:
        _current.reset(before)
