"""What the tables are made of."""

import os
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)
# SQLite numbers rows by itself only under the name INTEGER, which there has 64 bits.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Seconds = sa.Double
"""Since the epoch, on the database's clock."""


def column(name: str, kind: Any, *more: Any, null: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=null, **options)


def row_id() -> sa.Column[Any]:
    return column("id", Id, primary_key=True)


def to(table: str, name: str, **options: Any) -> sa.Column[Any]:
    return column(name, Id, sa.ForeignKey(f"{table}.id"), **options)


def loosely_to(table: str, name: str, **options: Any) -> sa.Column[Any]:
    """An id that may outlive its row."""
    return column(name, Id, info={"to": table}, **options)


def uid() -> list[Any]:
    """What a row is known by in an export, so that importing that twice stores it once."""
    return [
        column("project", sa.Text),
        column("uid", sa.LargeBinary, default=lambda: os.urandom(16)),
        sa.UniqueConstraint("project", "uid"),
    ]


def interned(name: str, *columns: Any) -> sa.Table:
    """A table of values that are stored once, and found by a digest of their identity."""
    return sa.Table(
        name, metadata, row_id(), column("digest", sa.LargeBinary, unique=True), *columns
    )


def partial_index(name: str, *columns: str, where: sa.TextClause) -> sa.Index:
    """Only a query that has the very same `where` uses it."""
    return sa.Index(name, *columns, sqlite_where=where, postgresql_where=where)
