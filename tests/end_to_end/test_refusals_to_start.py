import socket
import sqlite3
from contextlib import closing


def refusal(machine, *arguments):
    done = machine.run("serve", *(arguments or ("--port", 0)))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def test_a_taken_port(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in refusal(machine, "--port", port)


def test_an_unwritable_data_folder(machine):
    # Not even root can write there.
    machine.variables["BENCHYARD_DATA"] = "/proc/self"
    assert "cannot write to the data folder /proc/self" in refusal(machine)


def test_a_second_service_on_the_same_folder(machine):
    first = machine.serve(ready=False)
    assert f"another service ({first.url}) holds the data folder" in refusal(machine)
    assert first.client.jobs() == []


def test_a_newer_database(machine):
    machine.json("jobs")
    with closing(sqlite3.connect(machine.data / "benchyard.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "upgrade Benchyard" in refusal(machine)


def test_a_file_that_is_no_database(machine):
    (machine.data / "benchyard.db").write_text("not a database, and not to be overwritten" * 10)
    assert "file is not a database" in refusal(machine)
