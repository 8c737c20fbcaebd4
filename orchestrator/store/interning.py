"""Values that are stored once and referred to by id: cases, classes, series, environments."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from benchyard.models import Revision
from benchyard.orchestrator.store.bulk import among, chunks, insert_absent

type _Rows = Sequence[Mapping[str, Any]]
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has ON CONFLICT."""
    return upsert_in(connection.dialect.name, table)


def upsert_in(dialect: str, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def intern(connection: sa.Connection, table: sa.Table, rows: _Rows) -> list[int]:
    """The id of each row, inserting those that are new. A row's identity is all of its values."""
    return intern_together(connection, {table: rows})[0]


def intern_together(
    connection: sa.Connection, rows_of: Mapping[sa.Table, _Rows]
) -> list[list[int]]:
    """As `intern`, with one query for all the tables."""
    tables, digests = tuple(rows_of), [list(map(_digest, rows)) for rows in rows_of.values()]
    found = _ids(connection, tables, digests)
    for table, own, ids in zip(tables, digests, found, strict=True):
        # In one order, so that two transactions cannot each wait for a row of the other's.
        new = sorted(set(own) - ids.keys())
        row_of = dict(zip(own, rows_of[table], strict=True)) if new else {}
        for some in chunks(new):
            insert_absent(connection, table, [{"digest": x, **row_of[x]} for x in some])
            ids.update(_ids(connection, (table,), [some])[0])
    return [[ids[x] for x in own] for own, ids in zip(digests, found, strict=True)]


def revision_row(revision: Revision) -> dict[str, Any]:
    return revision.model_dump() | {"time": revision.time and revision.time.timestamp()}


def _digest(row: Mapping[str, Any]) -> bytes:
    return hashlib.blake2b(_canonical(row).encode(), digest_size=16).digest()


def _ids(
    connection: sa.Connection, tables: tuple[sa.Table, ...], digests: Sequence[list[bytes]]
) -> list[dict[bytes, int]]:
    query = _finding(connection.dialect.name, tables)
    found: list[dict[bytes, int]] = [{} for _ in tables]
    for lists in zip_longest(*(chunks(set(x)) for x in digests), fillvalue=list[bytes]()):
        wanted = {table.name: some for table, some in zip(tables, lists, strict=True)}
        for number, digest, row_id in connection.execute(query, wanted).all():
            found[number][digest] = row_id
    return found


# Building a statement takes longer than running it on a few rows.
@functools.cache
def _finding(dialect: str, tables: tuple[sa.Table, ...]) -> sa.CompoundSelect[Any, Any, Any]:
    return sa.union_all(
        *(
            sa.select(sa.literal_column(str(number)), x.c.digest, x.c.id).where(
                among(dialect, x.c.digest, x.name)
            )
            for number, x in enumerate(tables)
        )
    )
