"""Many rows or values at once, past SQLAlchemy's work on each of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.store.database import compact_json

# Well below either database's limit on bound parameters.
_CHUNK = 5000


def chunks[Item](items: Iterable[Item], size: int = _CHUNK) -> Iterator[list[Item]]:
    """Short enough for an IN."""
    # Copied first: `items` may be a cursor, or a collection that the caller's loop changes.
    return map(list, batched(list(items), size, strict=False))


def among(dialect: str, column: sa.ColumnElement[Any], name: str) -> sa.ColumnElement[bool]:
    """An IN whose list is the parameter of this name.

    Only a list of bytes, which JSON cannot hold, must be in `chunks`.
    """
    if dialect == "postgresql":
        return column == sa.any_(sa.bindparam(name, type_=sa.ARRAY(column.type)))
    if isinstance(column.type, sa.LargeBinary):
        return column.in_(sa.bindparam(name, expanding=True))
    each = sa.func.json_each(sa.bindparam(name, type_=sa.JSON)).table_valued("value")
    return column.in_(sa.select(each.c.value))


def also_in(table: sa.Table, project: str | sa.ColumnElement[str] | None) -> sa.ColumnElement[bool]:
    """For rows that a narrower condition finds.

    SQLite takes an equality to match ten rows, and so would go through all of the project's.
    """
    return sa.true() if project is None else table.c.project.concat("") == project


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: list[tuple[Any, ...]]
) -> None:
    """Values are as the driver takes them, so JSON is text already."""
    if not rows:
        return
    target = f"{table.name} ({', '.join(columns)})"
    is_sqlite = connection.dialect.name == "sqlite"
    # COPY takes two trips to the server, and is never prepared.
    if is_sqlite or len(rows) == 1:
        marks = ", ".join(["?" if is_sqlite else "%s"] * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", rows)
        return
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except driver.OperationalError as error:
        # As SQLAlchemy would, so that a full disk is known for an outage.
        raise sa.exc.OperationalError("COPY", None, error) from error


def insert_absent(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]
) -> None:
    """In order, but for those that a unique constraint refuses. No column's default applies."""
    if not rows:
        return
    dialect, columns = connection.dialect, [table.c[name] for name in rows[0]]
    values = [_for_driver(x, [row[x.name] for row in rows]) for x in columns]
    names = ", ".join(dialect.identifier_preparer.quote(x.name) for x in columns)
    statement = f"INSERT INTO {table.name} ({names}) {{}} ON CONFLICT DO NOTHING"
    if dialect.name == "sqlite":
        marks = f"VALUES ({', '.join('?' * len(columns))})"
        connection.exec_driver_sql(statement.format(marks), list(zip(*values, strict=True)))
    else:
        # COPY knows no conflicts, and a statement for each row is several times as slow as this.
        arrays = ", ".join(f"CAST(%s AS {x.type.compile(dialect)}[])" for x in columns)
        connection.exec_driver_sql(statement.format(f"SELECT * FROM unnest({arrays})"), (*values,))


def _for_driver(column: sa.Column[Any], values: list[Any]) -> list[Any]:
    if isinstance(column.type, sa.JSON):
        return [None if x is None and column.nullable else compact_json(x) for x in values]
    return values
