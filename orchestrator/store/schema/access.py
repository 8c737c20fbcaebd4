"""Tokens, and the audit record."""

import sqlalchemy as sa

from benchyard.orchestrator.store.schema.columns import Seconds, column, metadata, row_id

tokens = sa.Table(
    "tokens",
    metadata,
    row_id(),
    column("name", sa.Text, unique=True),
    column("hash", sa.LargeBinary, unique=True),
    column("scopes", sa.JSON),
    column("projects", sa.JSON(none_as_null=True), null=True),
    column("created_at", Seconds),
    column("expires_at", Seconds, null=True),
    column("revoked_at", Seconds, null=True),
    sqlite_autoincrement=True,
)
deeds = sa.Table(
    "deeds",
    metadata,
    row_id(),
    column("at", Seconds),
    *(column(name, sa.Text) for name in ("token", "method", "path")),
    *(column(name, sa.Text, null=True) for name in ("address", "made")),
    column("status", sa.Integer),
)
