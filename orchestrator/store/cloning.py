"""Copies every row with its id, between SQLite and PostgreSQL in either direction.

The tables are read from the database itself, so this serves every version of the schema.
"""

from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.store.bulk import insert_rows
from benchyard.orchestrator.store.upgrade import VERSION_TABLE

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 2000, 2**26
_SQLITE_SEQUENCE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def tables_of(connection: sa.Connection) -> list[sa.Table]:
    """Each after those that it refers to."""
    found = sa.MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != VERSION_TABLE]


def count_rows(connection: sa.Connection, tables: list[sa.Table]) -> dict[str, int]:
    count = sa.select(sa.func.count())
    return {x.name: connection.execute(count.select_from(x)).scalar_one() for x in tables}


def clone(source: sa.Connection, target: sa.Connection) -> None:
    """Both have the same schema. What the target had is deleted."""
    # PostgreSQL's database may hold another program's tables too.
    tables = tables_of(source if source.dialect.name == "sqlite" else target)
    quote = target.dialect.identifier_preparer.quote
    if target.dialect.name == "postgresql":
        target.exec_driver_sql(f"TRUNCATE {', '.join(quote(table.name) for table in tables)}")
    else:
        for table in reversed(tables):
            target.execute(table.delete())
    for table in tables:
        query = sa.select(*map(_as_stored, table.c)).order_by(*table.primary_key)
        names = [quote(column.name) for column in table.c]
        rows = source.execute(query.execution_options(yield_per=_rows_at_once(source, table)))
        for some in rows.partitions():
            insert_rows(target, table, names, [tuple(row) for row in some])
    for table in tables:
        if (key := table.autoincrement_column) is not None:
            _set_last_id(target, key, _last_id(source, key))
    if target.dialect.name == "postgresql":
        # Or the first queries would be planned for empty tables.
        target.exec_driver_sql(f"ANALYZE {', '.join(quote(table.name) for table in tables)}")


def _rows_at_once(connection: sa.Connection, table: sa.Table) -> int:
    blobs = (x for x in table.c if isinstance(x.type, sa.LargeBinary))
    widest = sum(connection.scalar(sa.select(sa.func.max(sa.func.length(x)))) or 0 for x in blobs)
    return min(_ROWS_AT_ONCE, _BYTES_AT_ONCE // (widest + 1) + 1)


def _as_stored(column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """JSON stays text, or its null would become SQL's."""
    return sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON) else column


def _sequence(key: sa.Column[Any]) -> sa.ColumnElement[Any]:
    return sa.func.pg_get_serial_sequence(key.table.name, key.name)


def _last_id(connection: sa.Connection, key: sa.Column[Any]) -> int:
    """Its row may be gone. An id that was given out again would let a late worker's write in."""
    given: sa.Select[Any] = sa.select(sa.func.pg_sequence_last_value(_sequence(key)))
    if connection.dialect.name == "sqlite":
        given = sa.select(_SQLITE_SEQUENCE.c.seq).where(_SQLITE_SEQUENCE.c.name == key.table.name)
    return max(connection.scalar(x) or 0 for x in (given, sa.select(sa.func.max(key))))


def _set_last_id(connection: sa.Connection, key: sa.Column[Any], last: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.setval(_sequence(key), max(last, 1), last > 0)))
        return
    own = _SQLITE_SEQUENCE.c.name == key.table.name
    connection.execute(_SQLITE_SEQUENCE.delete().where(own))
    connection.execute(_SQLITE_SEQUENCE.insert().values(name=key.table.name, seq=last))
