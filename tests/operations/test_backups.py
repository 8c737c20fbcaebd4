import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from benchyard import migrations
from benchyard.errors import BenchyardError, Conflict, Unavailable
from benchyard.orchestrator.store import Store, backups, schema, upgrade
from benchyard.orchestrator.store.cloning import clone, count_rows, tables_of
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.yard import Yard
from tests import fleets
from tests.operations.save_database import COMMAND, SAVED, fill

VERSIONS = sorted(x.name[:4] for x in Path(migrations.__file__).parent.glob("versions/0*.py"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A SQLite database that has been used for everything."""
    folder = tmp_path_factory.mktemp("original")
    with closing(Store(f"sqlite:///{folder}/db")) as store:
        fill(store, folder)
    return folder / "db"


def contents(url):
    with closing(Database(url, upgrades=False)) as database, database.read() as connection:
        return {
            table.name: sorted(
                repr((*row,))
                for row in connection.execute(sa.select(table, *(x.is_(None) for x in table.c)))
            )
            for table in schema.metadata.sorted_tables
        }


def submitted(url, site):
    with closing(Store(url)) as store:
        store.devices.register("key", "laptop", fleets.LAPTOP, serves=True)
        return Yard(store, site).submit(fleets.noops(1)).id


def test_every_row_and_id_survives_a_restore_and_a_backup(original, database_url, tmp_path, site):
    before, again = contents(f"sqlite:///{original}"), f"sqlite:///{tmp_path}/again.db"
    backups.restore(original, database_url, replace=False)
    assert contents(database_url) == before
    rows = backups.back_up(database_url, tmp_path / "backup")
    assert rows == {name: len(each) for name, each in before.items()}
    assert (tmp_path / "backup").stat().st_mode & 0o777 == 0o600
    backups.restore(tmp_path / "backup", again, replace=False)
    assert contents(again) == before
    # The id of the job that was deleted is not given out again.
    assert submitted(database_url, site) == submitted(again, site) == rows["jobs"] + 2


def test_a_backup_is_of_one_moment_while_jobs_arrive(yard, database_url, tmp_path):
    stop = threading.Event()

    def submit():
        while not stop.wait(0.005):
            yard.submit(fleets.noops(3))

    (writer := threading.Thread(target=submit)).start()
    try:
        counts = [backups.back_up(database_url, tmp_path / "backup") for _ in range(3)]
    finally:
        stop.set()
        writer.join()
    assert counts[0]["jobs"] < counts[-1]["jobs"]
    assert [x["trials"] for x in counts] == [3 * x["jobs"] for x in counts]


def test_a_restore_needs_to_be_alone_and_told_to_replace(original, database_url, site):
    submitted(database_url, site)
    before = contents(database_url)
    with closing(Store(database_url)), pytest.raises(Conflict, match="stop every service"):
        backups.restore(original, database_url, replace=True)
    with pytest.raises(Conflict, match="--replace"):
        backups.restore(original, database_url, replace=False)
    assert contents(database_url) == before
    _, aside = backups.restore(original, database_url, replace=True)
    assert contents(database_url) == contents(f"sqlite:///{original}")
    if database_url.startswith("sqlite"):
        assert contents(f"sqlite:///{aside}") == before


def test_a_bad_backup_changes_nothing(original, database_url, site, tmp_path):
    submitted(database_url, site)
    before, whole, bad = contents(database_url), original.read_bytes(), tmp_path / "bad"
    for content, cause in [
        (b"", "no database of Benchyard's"),
        (b"some text" * 100, "damaged"),
        (whole[: len(whole) // 2], "damaged"),
        (whole[:-10], "cut short"),
        (whole.replace(schema.REVISION.encode(), b"9999"), "9999 is newer"),
    ]:
        bad.write_bytes(content)
        with pytest.raises(BenchyardError, match=cause):
            backups.restore(bad, database_url, replace=True)
    assert contents(database_url) == before


def test_a_row_that_postgresql_refuses_undoes_the_move(original, new_postgres_database, tmp_path):
    url = new_postgres_database()
    backups.move(f"sqlite:///{original}", url, replace=False)
    with closing(sqlite3.connect(shutil.copy(original, tmp_path))) as database, database:
        database.execute("UPDATE results SET position = position + ?", [2**40])
    with pytest.raises(Unavailable, match="out of range"):
        backups.move(f"sqlite:///{tmp_path}/db", url, replace=True)
    assert contents(url) == contents(f"sqlite:///{original}")


def test_the_commands(original, machine, new_postgres_database):
    (machine.data / "benchyard.db").write_text("what a broken disk has left" * 100)
    assert "--replace" in machine.run("db", "restore", original).stderr
    rows = machine.json("db", "restore", original, "--replace")["rows"]
    made = machine.json("db", "backup", machine.folder)
    assert made["rows"] == rows
    assert machine.run("db", "backup", made["file"]).returncode == 2
    url = new_postgres_database()
    assert f"Moved {sum(rows.values()):,} rows" in machine.run("db", "move", url).stdout
    assert contents(url) == contents(f"sqlite:///{original}")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_saved_database_upgrades_whole(version, database_url, tmp_path, site):
    cure = f"the schema or its newest migration has changed; run: {COMMAND}"
    assert (SAVED / f"{version}.sql").exists(), cure
    with closing(sqlite3.connect(tmp_path / "saved.db")) as file:
        file.executescript((SAVED / f"{version}.sql").read_text())
    with (
        closing(Database(f"sqlite:///{tmp_path}/saved.db", upgrades=False)) as saved,
        closing(Database(database_url, upgrades=False)) as old,
        saved.read() as source,
        old.write() as target,
    ):
        upgrade.upgrade(target, version)
        shapes = [{x.name: set(x.c.keys()) for x in tables_of(y)} for y in (source, target)]
        assert shapes[0] == shapes[1], cure
        before = count_rows(source, tables_of(source))
        clone(source, target)
    assert all(before.values()), cure

    with closing(Store(database_url)) as store:
        with store.database.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
            assert before.items() <= count_rows(connection, tables_of(connection)).items()
        yard = Yard(store, site)
        jobs = yard.jobs(100).items
        results = [yard.result(x.id) for job in jobs for x in yard.results(job.id, 100).items]
        assert len(results) == before["results"]
        assert all(result.metrics["time"].samples for result in results)
        # The job that was under way goes on.
        (job,) = (x for x in jobs if x.name == "under way")
        store.leadership.depose("key")
        store.queue.expire()
        cpu = store.devices.register("key", "laptop", fleets.LAPTOP, serves=True)[1][0]
        while lease := store.queue.lease(job.id, cpu, "next"):
            store.queue.record(lease, list(map(fleets.outcome, lease.trials)), release=True)
        assert (yard.job(job.id).state, yard.job(job.id).counts.ok) == ("finished", 3)


def test_a_migration_backs_sqlite_up_first(original, tmp_path, monkeypatch):
    scripts = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
    (scripts / "versions/next.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = 'next', {schema.REVISION!r}\n"
        "def upgrade(): op.drop_table('notes')\n"
    )
    config, real = Config(), command.upgrade
    config.set_main_option("script_location", str(scripts))

    def with_one_more(given, revision):
        config.attributes.update(given.attributes)
        real(config, revision)

    monkeypatch.setattr(command, "upgrade", with_one_more)
    url = f"sqlite:///{shutil.copy(original, tmp_path)}"
    with closing(Database(url)) as database, database.write() as connection:
        upgrade.upgrade(connection, "next")
        assert not sa.inspect(connection).has_table("notes")
    backup = tmp_path / f"db.{schema.REVISION}.backup"
    assert backup.stat().st_mode & 0o777 == 0o600
    assert contents(f"sqlite:///{backup}") == contents(f"sqlite:///{original}")
