"""Brings a database's tables up to date."""

import logging
import sqlite3
from pathlib import Path

import sqlalchemy as sa

import benchyard
from benchyard.errors import BenchyardError
from benchyard.orchestrator.store.schema import REVISION
from benchyard.orchestrator.store.sqlite_files import copy_file, drafted

VERSION_TABLE = "alembic_version"
_ADVISORY_LOCK = int.from_bytes(b"benchyrd")
_log = logging.getLogger(__name__)


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def upgrade(connection: sa.Connection, revision: str = REVISION, backs_up: bool = True) -> None:
    if connection.dialect.name == "postgresql":
        # Two processes may start at once. On SQLite the transaction excludes the other.
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    if (stored := stored_revision(connection)) == revision:
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "benchyard:migrations")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (needed := stored or revision) not in known:
        raise BenchyardError(
            f"its schema {needed} is newer than Benchyard {benchyard.__version__} knows "
            f"({REVISION}); upgrade Benchyard"
        )
    if stored and backs_up and connection.dialect.name == "sqlite":
        _back_up(Path(str(connection.engine.url.database)), stored)
    command.upgrade(config, revision)


def _back_up(path: Path, revision: str) -> None:
    backup = path.with_name(f"{path.name}.{revision}.backup")
    try:
        with drafted(backup) as draft:
            copy_file(path, draft)
    except (OSError, sqlite3.Error) as error:
        raise BenchyardError(f"it needs an upgrade, but {backup} cannot be made: {error}") from None
    _log.warning("upgrading the database; %s is a backup from before", backup)
