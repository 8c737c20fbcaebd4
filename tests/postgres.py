"""A throw-away PostgreSQL that listens on a Unix socket only."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests import needs


def get_database_name(url):
    return urlsplit(url).path.lstrip("/")


def execute_on_server(url, statement):
    with psycopg.connect(url, dbname="postgres", autocommit=True) as connection:
        connection.execute(statement)


def drop_database(url):
    """A database has some 500 files, which are slow to delete once they have reached the disk."""
    execute_on_server(url, f"DROP DATABASE {get_database_name(url)} WITH (FORCE)")


@contextmanager
def server(durable=False):
    """Yields a function that makes a database, empty or a copy, and returns its URL."""
    debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))))
    programs = Path(needs.program("initdb", "postgresql", debian)).parent
    # It refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="pg-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def new_database(template_url=None):
            name = f"test_{uuid.uuid4().hex}"
            url = f"postgresql://test@/{name}?host={folder}"
            template = get_database_name(template_url) if template_url else "template1"
            execute_on_server(url, f"CREATE DATABASE {name} TEMPLATE {template}")
            return url

        run(
            "initdb",
            "--username=test",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        options = f"-k {folder} -c listen_addresses='' -c fsync={durable}"
        if not durable:
            options += " -c synchronous_commit=off -c full_page_writes=off"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
