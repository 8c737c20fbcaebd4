"""The databases and the two services, all on loopback or a Unix socket."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2
import peers
import psycopg
from conditions import TOKEN, serving


class SQLite:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def running(self) -> Iterator[None]:
        yield

    def url(self, name: str) -> str:
        return f"sqlite:///{self._folder}/{name}.db"

    def drop(self, name: str) -> None:
        for file in self._folder.glob(f"{name}.db*"):
            file.unlink()

    def copy(self, name: str, to: str) -> None:
        self.drop(to)
        with Path(shutil.copy(self._folder / f"{name}.db", self._folder / f"{to}.db")).open() as x:
            os.fsync(x)

    def size(self, name: str) -> int:
        return (self._folder / f"{name}.db").stat().st_size


class PostgreSQL:
    """With its default settings. The tests' server would not do: it never waits for the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "postgresql"

    @contextmanager
    def running(self) -> Iterator[None]:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        control = [shutil.which("pg_ctl") or debian[-1], "--silent", "-D", self._folder / "data"]
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None

        def run(*arguments: str) -> None:
            subprocess.run([*control, *arguments], user=user, cwd=self._folder, check=True)

        if not self._folder.exists():
            self._folder.mkdir(0o700)
            shutil.chown(self._folder, user or os.geteuid())
            run("init", "-o", "--username=benchmark --auth=trust --encoding=UTF8 --no-locale")
        run("start", "-l", "log", "-o", f"-k {self._folder} -c listen_addresses=''")
        try:
            yield
        finally:
            run("stop")

    def url(self, name: str) -> str:
        with suppress(psycopg.errors.DuplicateDatabase):
            self._ask(f"CREATE DATABASE {name}")
        return f"postgresql://benchmark@/{name}?host={self._folder}"

    def drop(self, name: str) -> None:
        self._ask(f"DROP DATABASE IF EXISTS {name}")

    def copy(self, name: str, to: str) -> None:
        self.drop(to)
        self._ask(f"CREATE DATABASE {to} TEMPLATE {name} STRATEGY FILE_COPY")

    def size(self, name: str) -> int:
        """Without the catalogue that an empty database has too."""
        return self._ask(f"SELECT pg_database_size('{name}') - pg_database_size('template0')")

    def _ask(self, statement: str) -> int:
        place = {"host": str(self._folder), "user": "benchmark", "dbname": "postgres"}
        with psycopg.connect(**place, autocommit=True) as connection:
            answer = connection.execute(statement)
            return answer.fetchone()[0] if answer.description else 0


Database = SQLite | PostgreSQL
KINDS = {"sqlite": SQLite, "postgresql": PostgreSQL}


class Served(NamedTuple):
    http: httpx2.Client
    url: str
    pid: int


@contextmanager
def benchyard(database_url: str, folder: Path) -> Iterator[Served]:
    with (
        serving(folder, BENCHYARD_DB=database_url) as service,
        _client(f"{service.url}/api/v1", {"Authorization": f"Bearer {TOKEN}"}) as http,
    ):
        yield Served(http, service.url, service.process.pid)


@contextmanager
def lnt(database_url: str, folder: Path) -> Iterator[httpx2.Client]:
    """It sends mail only if its configuration asks for that, which a new one does not."""
    # It needs an older SQLAlchemy than the other peers.
    program = peers.python_with("llvm-lnt==0.4.21", "psycopg2-binary", apart="lnt").with_name("lnt")
    # It joins these two with a slash.
    place, _, name = database_url.rpartition("/")
    options = ["--db-dir", place, "--default-db", name, "--api-auth-token", TOKEN]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([program, "create", folder, *options], check=True, **quiet)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "runserver", folder, "--hostname", "127.0.0.1", "--port", str(port)]
    with (
        _process(command, **quiet) as process,
        _client(f"http://127.0.0.1:{port}", {"AuthToken": TOKEN}) as http,
    ):
        while process.poll() is None:
            with suppress(httpx2.ConnectError):
                http.get("/ping")
                break
            time.sleep(0.05)
        yield http


@contextmanager
def _process(command: list, **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _client(url: str, headers: dict[str, str]) -> httpx2.Client:
    def check(response: httpx2.Response) -> None:
        assert not response.is_error, response.read()[:2000]

    hooks = {"response": [check]}
    return httpx2.Client(
        base_url=url, headers=headers, trust_env=False, timeout=None, event_hooks=hooks
    )
