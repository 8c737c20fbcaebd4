"""Saves a database of today's schema: `python -m tests.operations.save_database`.

Run it with each new migration, and keep the earlier files: a test upgrades every one of them.
"""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchyard.orchestrator import steward
from benchyard.orchestrator.node import Node
from benchyard.orchestrator.store import Store, schema
from benchyard.orchestrator.store.cloning import count_rows
from benchyard.orchestrator.store.database import NOW
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.stats.paired import Judgement
from benchyard.workers.site import Site
from tests import fleets, in_process
from tests.history.nights import Nights, timed
from tests.repository import Repository

SAVED = Path(__file__).with_name("saved")
COMMAND = "python -m tests.operations.save_database"


def fill(store, folder):
    """Uses everything once, as people and a dispatcher would."""
    node_id, devices = store.devices.register("key", "laptop", fleets.LAPTOP, serves=True)
    store.node = Node(node_id, "key", fleets.LAPTOP, devices)
    store.leadership.hold("dispatcher", "key")
    yard = Yard(store, Site.here(Settings(data=folder)))
    client = in_process.client_of(yard)
    client.add_target({"url": "http://127.0.0.1:9/hook", "name": "chat"})
    client.add_token({"name": "ci", "scopes": ["run"], "projects": ["kernels"]})
    _history(yard, client)
    _jobs(yard, client, Repository(folder / "code"))
    with store.database.write() as connection:
        part = {"snapshot": "5" * 64, "number": 0, "content": bytes(range(256)), "stored_at": NOW}
        connection.execute(schema.snapshot_parts.insert().values(part))
    # The highest ids belong to rows that are gone.
    client.delete_job(client.cancel(client.submit(fleets.noops(1))))


def _history(yard, client):
    nights = Nights(client)
    nights.steady(15, gemm=0.1)
    nights.steady(4, gemm=0.2)
    yard.analyst.catch_up()
    steward.look_into_alerts(yard)
    client.triage(nights.alert(), {"note": "naïve 'tiling',\n\"again\"\t\\N"})
    until = datetime.now(UTC) + timedelta(1)
    client.mute({"benchmark": "other", "reason": "moving", "until": until})
    job = nights.add(timed("scan", 1e-9, params={"n": 2**40, "layout": "行"}))
    client.exclude(client.results(job)[0], "the fan had stopped")


def _jobs(yard, client, repository):
    store, noop = yard.store, {"benchmarks": [{"name": "noop"}]}
    good, _, bad = (repository.commit({"version": str(n)}) for n in range(3))
    of_code = noop | {"project": "kernels", "source": {"git": str(repository.path)}}

    def lease(job):
        return store.queue.lease(job.id, store.node.devices[0], "dispatcher")

    sweep = lease(
        client.run_schedule(client.add_schedule({"name": "n", "cron": "@nightly", "job": of_code}))
    )
    done = fleets.outcome(sweep.trials[0], 0.1, log="warm\n", environment={"os": "Linux"})
    store.queue.record(sweep, [done], release=True)

    pair = lease(client.submit(of_code | {"baseline": good}))
    base, head = map(fleets.outcome, pair.trials)
    slower = Judgement("slower", 2.0, 1.9, 2.1, 5)
    store.queue.record(pair, [base, replace(head, judgement=slower)], release=True)

    program = {"benchmarks": [{"name": "gemm", "command": ["./gemm"]}]}
    client.bisect({"job": of_code | program, "good": good, "bad": bad})
    yard.bisections.advance_all()
    half_done = lease(client.submit(fleets.noops(3, name="under way"), "a key"))
    store.queue.record(half_done, [fleets.outcome(half_done.trials[0])])


def save(path):
    with tempfile.TemporaryDirectory() as folder:
        with closing(Store(f"sqlite:///{folder}/db")) as store:
            fill(store, Path(folder))
            with store.database.read() as connection:
                rows = count_rows(connection, schema.metadata.sorted_tables)
        if empty := [name for name, count in rows.items() if not count]:
            raise SystemExit(f"give these tables rows in `fill` of {__file__}: {', '.join(empty)}")
        with closing(sqlite3.connect(f"{folder}/db")) as database:
            dump = "".join(f"{line}\n" for line in database.iterdump())
    path.write_text(dump.replace(folder, "/srv"))


if __name__ == "__main__":
    save(SAVED / f"{schema.REVISION}.sql")
