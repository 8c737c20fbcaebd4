"""Backups: one SQLite file with every row of a database, whichever kind that is."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import sqlalchemy as sa

from benchyard.errors import BenchyardError, Conflict, Unavailable
from benchyard.orchestrator.store import schema, sqlite_files
from benchyard.orchestrator.store.cloning import clone, count_rows, tables_of
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.upgrade import stored_revision, upgrade

type Rows = dict[str, int]
"""How many each table has."""

_OTHER_CLIENTS = sa.text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    # Another role's sessions show no type.
    "AND pid <> pg_backend_pid() AND usename IS NOT NULL "
    "AND coalesce(backend_type, 'client backend') = 'client backend'"
)
_IN_USE = "something else is connected to {}; stop every service on it first"
_IN_THE_WAY = "{} holds data; give --replace to put this in its place"


def back_up(url: str, path: Path) -> Rows:
    """The database may be in use. It is not upgraded, so a backup can come before that."""
    with _explained("cannot back up"), closing(Database(url, upgrades=False)) as database:
        file = _file_of(database)
        if file and path.exists() and file.exists() and path.samefile(file):
            raise BenchyardError(f"{path} is the database itself")
        with sqlite_files.drafted(path) as draft:
            _copy(database, draft)
            return _checked(draft, _name(database))


def restore(path: Path, url: str, replace: bool) -> tuple[Rows, Path | None]:
    """All or nothing. Also gives where a SQLite database that it replaced now lies."""
    with _explained("cannot restore"), closing(Database(url, upgrades=False)) as database:
        _refuse_if_in_use(database)
        if not (file := _file_of(database)):
            with tempfile.TemporaryDirectory() as folder:
                (draft := Path(folder, "draft")).touch()
                _take(path, draft)
                return _load(draft, database, replace), None
        if not replace and _holds_data(file):
            raise Conflict(_IN_THE_WAY.format(file))
        aside = None
        with sqlite_files.drafted(file) as draft:
            rows = _take(path, draft)
            _refuse_if_in_use(database)
            if file.exists():
                aside = Path(f"{file}.{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.replaced")
                sqlite_files.set_aside(file, aside)
        return rows, aside


def move(url: str, to: str, replace: bool) -> Rows:
    """From SQLite to PostgreSQL. The source is left as it is."""
    if not to.startswith("postgres"):
        raise BenchyardError("the new database must be like postgresql://user@host/name")
    with closing(Database(url, upgrades=False)) as source:
        if not (file := _file_of(source)):
            raise BenchyardError("BENCHYARD_DB names PostgreSQL already; back up and restore that")
        # What a service stored from now on would be lost.
        _refuse_if_in_use(source)
    return restore(file, to, replace)[0]


def _copy(database: Database, draft: Path) -> None:
    if file := _file_of(database):
        _copy_file(file, draft)
        return
    with closing(_at(draft)) as backup, database.snapshot() as source, backup.write() as target:
        if not (revision := stored_revision(source)):
            raise BenchyardError(f"{_name(database)} is no database of Benchyard's")
        upgrade(target, revision)
        clone(source, target)


def _copy_file(path: Path, draft: Path) -> None:
    if not path.is_file():
        raise BenchyardError(f"there is no file {path}")
    try:
        sqlite_files.copy_file(path, draft)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise BenchyardError(f"{path} is damaged, or no database: {error}") from None


def _take(path: Path, draft: Path) -> Rows:
    """Makes the draft a sound copy of a backup, with today's schema."""
    _copy_file(path, draft)
    # SQLite reads zeros in place of a missing end.
    with sqlite_files.opened(draft) as copy:
        if path.stat().st_size % copy.execute("PRAGMA page_size").fetchone()[0]:
            raise BenchyardError(f"{path} is cut short")
    _checked(draft, str(path))
    with closing(_at(draft)) as backup, backup.write() as connection:
        upgrade(connection, backs_up=False)
        return count_rows(connection, tables_of(connection))


def _checked(draft: Path, name: str) -> Rows:
    with closing(_at(draft)) as backup, backup.read() as connection:
        if (fault := connection.exec_driver_sql("PRAGMA integrity_check").scalar()) != "ok":
            raise BenchyardError(f"{name} is damaged: {fault}")
        if not stored_revision(connection):
            raise BenchyardError(f"{name} is no database of Benchyard's")
        return count_rows(connection, tables_of(connection))


def _load(draft: Path, database: Database, replace: bool) -> Rows:
    with closing(_at(draft)) as backup, backup.read() as source, database.write() as target:
        upgrade(target)
        tables = tables_of(source)
        if not replace and any(count_rows(target, tables).values()):
            raise Conflict(_IN_THE_WAY.format(_name(database)))
        clone(source, target)
        return count_rows(target, tables)


def _holds_data(file: Path) -> bool:
    """A file that cannot be read may hold anything."""
    if not file.exists():
        return False
    with suppress(sqlite3.Error), sqlite_files.opened(file) as database:
        rows = (database.execute(f"SELECT 1 FROM {x} LIMIT 1") for x in schema.metadata.tables)
        return any(each.fetchone() for each in rows)
    return True


def _refuse_if_in_use(database: Database) -> None:
    if file := _file_of(database):
        in_use = sqlite_files.is_open_elsewhere(file)
    else:
        # The server takes a moment to see that a client has left.
        deadline = time.monotonic() + 1
        while (in_use := _has_other_clients(database)) and time.monotonic() < deadline:
            time.sleep(0.1)
    if in_use:
        raise Conflict(_IN_USE.format(_name(database)))


def _has_other_clients(database: Database) -> bool:
    with database.read() as connection:
        return bool(connection.scalar(_OTHER_CLIENTS))


def _at(path: Path) -> Database:
    return Database(sa.URL.create("sqlite", database=str(path)), upgrades=False)


def _file_of(database: Database) -> Path | None:
    is_sqlite = database.url.get_backend_name() == "sqlite"
    return Path(str(database.url.database)).resolve() if is_sqlite else None


def _name(database: Database) -> str:
    return str(_file_of(database) or database.url.set(drivername="postgresql", query={}))


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, psycopg.Error, sa.exc.DBAPIError, Unavailable) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise Unavailable(f"{what}: {cause}") from None
