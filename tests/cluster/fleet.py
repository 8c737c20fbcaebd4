"""Two services, a worker and PostgreSQL, kept running as systemd would, and kept busy."""

import itertools
import threading
import time
from contextlib import suppress

import psycopg

from benchyard import Client
from benchyard.errors import Unavailable
from tests.cluster.network import TOKEN, Box, PostgresBox, make_bridge
from tests.machine import COMMAND
from tests.processes import eventually

TRIALS_IN_A_JOB = 12
UNFIRED = "SELECT id FROM schedules WHERE id NOT IN (SELECT schedule_id FROM firings)"
_OPEN_JOBS = 2
_ONCE = {"rounds": 1, "samples": 1}


class Fleet:
    def __init__(self, logs):
        make_bridge()
        self.postgres = PostgresBox(2, logs)
        self.nodes = [Box(name, 10 + number, logs) for number, name in enumerate("abc")]
        *self.services, worker = self.nodes
        for box in self.services:
            box.serve(BENCHYARD_DB=self.postgres.database)
        worker.start(COMMAND, "worker", *(f"--join={box.url}" for box in self.services))
        for box in self.nodes:
            box.wait_to_say("Ready", 300)
        self.clients = [Client(box.url, TOKEN) for box in self.services]
        for client in self.clients:
            client._http.timeout = 3
        self.acknowledged, self.exits, self.errors = [], [], []
        self.switched_off, self.is_fed, self._keys = set(), True, itertools.count()
        self._chores = [
            threading.Thread(target=self._repeat, args=(chore,), daemon=True)
            for chore in (self._restart, self._feed)
        ]
        for thread in self._chores:
            thread.start()

    def sql(self, query, *values):
        """Raises `Unavailable` while the database is out."""
        try:
            with psycopg.connect(self.postgres.database, connect_timeout=5, autocommit=True) as db:
                cursor = db.execute(query, values)
                return cursor.fetchall() if cursor.description else []
        except psycopg.OperationalError as error:
            raise Unavailable(str(error)) from None

    def ask(self, question):
        """Of whichever service answers."""
        for client in self.clients[:-1]:
            with suppress(Unavailable):
                return question(client)
        return question(self.clients[-1])

    def until(self, condition, seconds=180):
        def tried():
            with suppress(Unavailable):
                if value := condition():
                    return value
            time.sleep(0.2)
            return None

        return eventually(tried, seconds)

    def dispatcher(self):
        query = "SELECT name FROM dispatcher JOIN nodes ON key = node_key"
        ((name,),) = self.until(lambda: self.sql(query))
        return next(box for box in self.nodes if box.name == name)

    def held(self, box=None):
        """The trials under lease, on one node or on all."""
        return self.sql(
            "SELECT t.job_id, t.position FROM trials t JOIN leases l ON l.id = t.lease_id "
            "JOIN devices d ON d.id = l.device_id JOIN nodes n ON n.id = d.node_id "
            "WHERE n.name LIKE %s",
            box.name if box else "%",
        )

    def have_ended(self, trials):
        return not set(trials) & set(self.sql("SELECT job_id, position FROM trials"))

    def wait_until_whole(self):
        """Until each node gives a new result. Quarantines are ended, as an operator would."""
        ((last,),) = self.until(lambda: self.sql("SELECT coalesce(max(id), 0) FROM results"))

        def is_whole():
            for (device,) in self.sql("SELECT id FROM devices WHERE quarantined_until > 0"):
                self.ask(lambda client, device=device: client.drain(device, False))
            query = "SELECT DISTINCT device_id FROM results WHERE id > %s AND status = 'ok'"
            return len(self.sql(query, last)) == len(self.nodes)

        self.until(is_whole)

    def add_overdue_schedule(self):
        """Its slot has just come, and every service will race for it. Then each minute does."""
        job = {"benchmarks": {"name": "ticking", "params": {"ticks": 1}}, "measure": _ONCE}

        def add():
            body = {"name": f"s{next(self._keys)}", "cron": "* * * * *", "job": job}
            return self.ask(lambda client: client.add_schedule(body))

        # Older ones are paused, though none before it has fired. Ids jump after a crash.
        added = self.until(add).id
        for query in (
            "UPDATE schedules SET next_at = next_at - 60 WHERE id = %s",
            f"UPDATE schedules SET next_at = NULL WHERE id < %s - 5 AND id NOT IN ({UNFIRED})",
        ):
            self.until(lambda query=query: self.sql(query, added) == [])

    def stop_feeding(self):
        self.is_fed = False
        self._chores[1].join()
        # Services look for due slots only every few seconds.
        self.until(lambda: not self.sql(UNFIRED))
        self.until(lambda: self.sql("UPDATE schedules SET next_at = NULL") == [])

    def _repeat(self, chore):
        while self.is_fed or chore == self._restart:
            try:
                chore()
            except Unavailable:
                pass
            except Exception as error:
                self.errors.append(repr(error))
            time.sleep(0.25)

    def _restart(self):
        for box in (self.postgres, *self.nodes):
            if box not in self.switched_off and (status := box.process.poll()) is not None:
                self.exits.append((box.name, status))
                box.start()

    def _feed(self):
        if len(self.sql("SELECT DISTINCT job_id FROM trials")) < _OPEN_JOBS:
            key = next(self._keys)
            entry = {"name": "ticking", "params": {"number": list(range(TRIALS_IN_A_JOB))}}
            job = {"project": f"p{key % 2}", "benchmarks": entry, "measure": _ONCE}
            self.clients.reverse()
            self.acknowledged.append(self.ask(lambda client: client.submit(job, str(key))).id)
