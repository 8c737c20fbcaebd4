"""Connections, transactions and the database's clock."""

import json
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from benchyard.errors import BenchyardError, Unavailable
from benchyard.orchestrator.store.upgrade import upgrade

_BUSY_SECONDS = 60
_SQLITE_SETTINGS = (
    *("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"),
    # An upload changes a page of an index for each of its series. By default these would not fit
    # into the cache (2 MB), and would be copied from the log into the file after every other one.
    *("cache_size = -8000", "wal_autocheckpoint = 10000", f"journal_size_limit = {64 * 2**20}"),
)
# Tables go from empty to huge in a moment, and the plan for an empty one is a scan. A session keeps
# such a plan, also for checking each new row's foreign keys, until the table is next analysed.
_POSTGRESQL_SETTINGS = "SET enable_seqscan = off; SET jit = off"
_BRISK = "SET LOCAL idle_in_transaction_session_timeout = '8s'"


class _Now(FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(_Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch from clock_timestamp()) AS double precision)"


NOW = _Now()
"""Seconds since the epoch. Leases go by this clock, as the nodes' clocks may disagree."""


def as_time(seconds: float) -> datetime:
    """To a millisecond. `round(seconds, 3)` goes through decimal text, which is slow."""
    return datetime.fromtimestamp(round(seconds * 1000) / 1000, UTC)


class Database:
    def __init__(self, url: str | sa.URL, upgrades: bool = True) -> None:
        try:
            self._engine = _create_engine(sa.make_url(url))
        except sa.exc.ArgumentError, ValueError:
            raise BenchyardError("BENCHYARD_DB is not a valid database URL") from None
        is_sqlite = self._engine.dialect.name == "sqlite"
        # SQLite's own waiting sleeps and retries, which is slow and unfair between threads.
        self._turn: AbstractContextManager[Any] = threading.Lock() if is_sqlite else nullcontext()
        # Each statement sees what is committed anyway, so BEGIN and ROLLBACK would only cost trips.
        self._reader = (
            self._engine
            if is_sqlite
            else self._engine.execution_options(isolation_level="AUTOCOMMIT")
        )
        self.url = self._engine.url
        if not upgrades:
            return
        try:
            with self.write() as connection:
                upgrade(connection)
        except (sa.exc.DBAPIError, BenchyardError) as error:
            self.close()
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            shown = self._engine.url.set(query={})
            raise BenchyardError(f"cannot open the database {shown}: {cause}") from None

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _reporting_outages(), self._reader.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Like `read`, but blind to what others commit meanwhile."""
        with _reporting_outages(), self._engine.connect() as connection:
            is_sqlite = connection.dialect.name == "sqlite"
            isolate = "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(isolate)
            yield connection

    @contextmanager
    def write(self, brisk: bool = False) -> Iterator[sa.Connection]:
        """A transaction that is on disk when the block ends.

        PostgreSQL ends a `brisk` one that pauses, so a frozen service keeps no lock from a standby.
        """
        with self._turn, _reporting_outages(), self._engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                # A transaction that reads first cannot wait for the write lock later.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif brisk:
                connection.exec_driver_sql(_BRISK)
            yield connection

    def close(self) -> None:
        self._engine.dispose()


def take_turn(connection: sa.Connection, name: str) -> None:
    """Within `write`: wait for every other transaction that took this name. SQLite's all do."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext(%s))", (name,))


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        is_outage = isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
        # PostgreSQL's class 54 is a value past one of its limits, which no waiting cures.
        if not is_outage or str(getattr(error.orig, "sqlstate", "")).startswith("54"):
            raise
        raise Unavailable(str(error.orig).splitlines()[0]) from error


def _create_engine(url: sa.URL) -> sa.Engine:
    create = partial(sa.create_engine, json_serializer=compact_json, max_overflow=-1)
    if url.get_backend_name() in ("postgresql", "postgres"):
        # Without these, a server that is cut off is waited for over many minutes.
        patience = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
        url = url.set(drivername="postgresql+psycopg", query=patience | dict(url.query))
        engine = create(url, pool_pre_ping=True)
        sa.event.listen(engine, "connect", _configure_postgresql)
        return engine
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise BenchyardError("BENCHYARD_DB must be postgresql://... or sqlite:///FILE")
    engine = create(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None})
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_postgresql(connection: Any, _: Any) -> None:
    connection.execute(_POSTGRESQL_SETTINGS)
    connection.commit()


def _configure_sqlite(connection: Any, _: Any) -> None:
    for setting in _SQLITE_SETTINGS:
        connection.execute(f"PRAGMA {setting}")


compact_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
