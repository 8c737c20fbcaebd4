import gc
import os
import shutil
import sys
from collections import Counter

import pytest
import sqlalchemy as sa

from benchyard.messages import STATUSES
from benchyard.orchestrator.node import Node
from benchyard.orchestrator.store import Store, schema
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.devices.discovery import discover
from benchyard.workers.site import Site
from tests import fleets, in_process, needs, postgres
from tests.machine import Machine, start_fork_server

pytest_plugins = ["tests.device_fixtures", "tests.halide_environment.proxy"]
LONGEST_FILES = (
    *("tests/browser/", "tests/cluster/", "tests/end_to_end/", "tests/own_code/"),
    *("tests/nightly/test_whole_nights", "tests/operations/test_deploy"),
    *("tests/test_examples", "tests/test_manual_examples", "tests/workers/kernels/"),
)


def pytest_configure():
    # As in `benchyard.cli.main`: imports and uploads allocate many objects and few cycles.
    gc.set_threshold(100_000, 2, 2)
    # Without cached bytecode, each child process would compile its imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


def pytest_collection_modifyitems(items):
    """xdist hands out files in this order, so no process starts a long one near the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST_FILES))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_unexcused_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexcused_skip((yield))


def fail_unexcused_skip(report):
    """CI installs every program, so a skip there means that a test was lost."""
    if report.skipped and os.environ.get("BENCHYARD_TEST_NO_SKIPS"):
        reason = report.longrepr[2]
        if not reason.endswith(needs.EXCUSED):
            report.outcome, report.longrepr = "failed", f"not allowed in CI: {reason}"
    return report


@pytest.fixture(scope="session")
def inventory(tmp_path_factory):
    return discover(tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="session")
def new_postgres_database():
    with postgres.server() as new_database:
        yield new_database


@pytest.fixture(scope="session")
def migrated_sqlite_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "migrated.db"
    Store(f"sqlite:///{path}").close()
    return path


@pytest.fixture(scope="session")
def migrated_postgres_url(new_postgres_database):
    url = new_postgres_database()
    Store(url).close()
    return url


@pytest.fixture
def create_database(request, tmp_path):
    """Returns the URL of an empty database, or of a migrated one if the test uses `store`."""
    is_migrated = "store" in request.fixturenames

    def create(dialect):
        if dialect == "postgresql":
            template_url = request.getfixturevalue("migrated_postgres_url") if is_migrated else None
            url = request.getfixturevalue("new_postgres_database")(template_url)
            request.addfinalizer(lambda: postgres.drop_database(url))
            return url
        if is_migrated:
            shutil.copy(request.getfixturevalue("migrated_sqlite_path"), tmp_path / "test.db")
        return f"sqlite:///{tmp_path}/test.db"

    return create


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, create_database):
    return create_database(request.param)


def disable_sqlite_fsync(store):
    with store.database.read() as connection:
        engine = connection.engine
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", lambda x, _: x.execute("PRAGMA synchronous = OFF"))
        engine.dispose()


@pytest.fixture
def store(database_url):
    """A store with the laptop's devices. Its invariants are checked after each test."""
    opened = Store(database_url)
    disable_sqlite_fsync(opened)
    node_id, devices = opened.devices.register("key", "laptop", fleets.LAPTOP, serves=True)
    opened.node = Node(node_id, "key", fleets.LAPTOP, devices)
    yield opened
    with opened.database.read() as connection:
        for job in connection.execute(schema.jobs.select()).all():
            stored, queued = (
                connection.execute(table.select().where(table.c.job_id == job.id)).all()
                for table in (schema.results, schema.trials)
            )
            assert sorted(row.position for row in (*stored, *queued)) == list(range(job.total))
            assert Counter(x.status for x in stored) == Counter(
                {x: getattr(job, x) for x in STATUSES}
            )
            assert (job.state in ("finished", "cancelled")) == (not queued)
    opened.close()


@pytest.fixture
def yard(store, site):
    return Yard(store, site)


@pytest.fixture
def app(yard):
    return in_process.app_of(yard)


@pytest.fixture
def http(app):
    return in_process.HttpClient(app, "http://localhost", headers=in_process.AUTHORIZED)


@pytest.fixture
def client(yard, app):
    return in_process.client_of(yard, app)


@pytest.fixture
def site(tmp_path):
    return Site.here(Settings(data=tmp_path))


@pytest.fixture(autouse=True, scope="session")
def without_the_developers_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("BENCHYARD_DB", "BENCHYARD_URL", "BENCHYARD_TOKEN"):
            patch.delenv(name, raising=False)
        patch.setenv("BENCHYARD_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def forked_command():
    with start_fork_server() as executable:
        yield executable


@pytest.fixture
def machine(tmp_path, compile_cache, forked_command):
    """A data folder of its own, and the installed command."""
    with Machine(tmp_path, compile_cache, forked_command) as made:
        yield made
