from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchyard.errors import BenchyardError
from benchyard.orchestrator.store import Store, schema
from tests.fleets import noops


def test_the_migrations_give_the_declared_schema(store):
    with store.database.read() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_several_processes_may_be_the_first(database_url, machine):
    machine.variables["BENCHYARD_DB"] = database_url
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: machine.json("jobs")["items"], range(3))) == [[]] * 3


def test_a_newer_database_is_refused_and_left_alone(store, yard, database_url):
    job = yard.submit(noops(1))
    with store.database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BenchyardError, match=r"schema 9999 is newer .* upgrade Benchyard"):
        Store(database_url)
    assert yard.job(job.id) == job


def test_a_failed_transaction_stores_nothing(store, yard):
    job = yard.submit(noops(1))
    with pytest.raises(sa.exc.IntegrityError), store.database.write() as connection:
        connection.execute(schema.jobs.update().values(name="changed"))
        connection.execute(schema.jobs.update().values(ok=2))
    assert yard.job(job.id) == job


def test_sqlite_is_durable(tmp_path):
    store = Store(f"sqlite:///{tmp_path}/db")
    with store.database.read() as connection:
        settings = [
            connection.scalar(sa.text(f"PRAGMA {x}")) for x in ("journal_mode", "synchronous")
        ]
    assert settings == ["wal", 2]
    store.close()


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://user:hunter2@/db",
        "sqlite://",
        "postgresql://user:hunter2@/db?host={folder}",
        "postgresql://user@/db?host={folder}&password=hunter2",
    ],
)
def test_a_bad_url_gets_one_line_without_its_password(url, tmp_path):
    with pytest.raises(BenchyardError) as refusal:
        Store(url.format(folder=tmp_path))
    assert "hunter2" not in str(refusal.value)
    assert "\n" not in str(refusal.value)
