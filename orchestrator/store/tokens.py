"""Tokens, and the audit record."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.models import Deed, Token
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.schema import deeds, tokens

_BY_ID, _BY_HASH = (tokens.select().where(x == sa.bindparam("key")) for x in tokens.c["id", "hash"])
_RECORD = deeds.insert().values(at=NOW)
unrecorded = ContextVar[dict[str, Any] | None]("unrecorded", default=None)
"""The deed of the request that is under way. It is emptied once it has been recorded."""


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, values: Mapping[str, Any], digest: bytes) -> Token:
        with self._database.write() as connection:
            insert = upsert(connection, tokens).values(**values, hash=digest, created_at=NOW)
            if row := connection.execute(insert.on_conflict_do_nothing().returning(tokens)).first():
                return _token(row)
        raise Conflict(f"there is or was a token called {values['name']!r}")

    def all(self, limit: int, after: int) -> list[Token]:
        query = tokens.select().where(tokens.c.id > after).order_by(tokens.c.id).limit(limit)
        with self._database.read() as connection:
            return list(map(_token, connection.execute(query)))

    def find(self, key: bytes | int) -> Token | None:
        """By its hash or its id."""
        with self._database.read() as connection:
            row = connection.execute(
                _BY_ID if isinstance(key, int) else _BY_HASH, {"key": key}
            ).first()
        return _token(row) if row else None

    def revoke(self, token_id: int) -> Token:
        update = tokens.update().where(tokens.c.id == token_id).returning(tokens)
        with self._database.write() as connection:
            revoked = update.values(revoked_at=sa.func.coalesce(tokens.c.revoked_at, NOW))
            if row := connection.execute(revoked).first():
                return _token(row)
        raise NotFound(f"there is no token {token_id}")

    def record(self, deed: Mapping[str, Any]) -> None:
        with self._database.write() as connection:
            connection.execute(_RECORD, deed)

    def deeds(self, token: str | None, limit: int, before: int | None) -> list[Deed]:
        """Newest first."""
        query = deeds.select().order_by(deeds.c.id.desc()).limit(limit)
        query = query.where(deeds.c.token == token) if token else query
        with self._database.read() as connection:
            rows = connection.execute(query.where(deeds.c.id < before) if before else query)
            return [Deed.model_validate(row._asdict()) for row in rows]


def record_creation(connection: sa.Connection, made: int) -> None:
    """As the last step of the transaction that has made it, which saves the request a commit."""
    if deed := unrecorded.get():
        connection.execute(_RECORD, deed | {"status": 201, "made": str(made)})
        deed.clear()


def _token(row: sa.Row[Any]) -> Token:
    return Token.model_validate(row._asdict())
