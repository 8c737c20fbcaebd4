"""Logs, metrics and a full queue."""

import json
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from benchyard import connection, limits
from benchyard.errors import QueueFull, Unavailable
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from tests import fleets, in_process
from tests.nightly.test_schedules import NOOP, START, nightly

CHATTER = """
import logging, os, sys, warnings
from benchyard.cli.logs import start_logging
from benchyard.settings import Settings
say = start_logging(Settings())
os.environ["RAY_AUTH_TOKEN"] = "hunter2-ray"
log = logging.getLogger("benchyard.test")
log.warning("postgresql://me:hun/ter2@ter2@db/x and https://host/a?sig=hunter2", extra={"job": 7})
log.info("hunter2-admin, hunter2-ray, {'authorization': 'Bearer hunter2'}")
log.debug("too fine")
try:
    raise ValueError("ssh://git:hunter2@host")
except ValueError:
    log.exception("two\\nlines")
warnings.warn("careful")
"""


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_log_has_no_secret(form, machine):
    settings = {"BENCHYARD_LOG_FORMAT": form, "BENCHYARD_TOKEN": "hunter2-admin"}
    ending = "say('/login?token=hunter2'); sys.exit('last words')" if form == "json" else ""
    done = subprocess.run(
        [sys.executable, "-c", CHATTER + ending],
        env=machine.variables | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "postgresql://***@db/x and https://host/a?***" in done.stderr
    assert not any(x in done.stdout + done.stderr for x in ("ter2", "too fine"))
    if form == "json":
        first, _, failure, warning, _, last = map(json.loads, done.stderr.splitlines())
        assert (first["level"], first["logger"], first["job"]) == ("warning", "benchyard.test", 7)
        assert failure["exception"].endswith("ValueError: ssh://***@host")
        assert ("careful" in warning["message"], last["message"]) == (True, "last words")


def scrape(http):
    samples = (
        x for y in text_string_to_metric_families(http.get("/metrics").text) for x in y.samples
    )
    return {
        (x.name.removeprefix("benchyard_"), *(y for _, y in sorted(x.labels.items()))): x.value
        for x in samples
    }


def test_every_service_gives_the_same_figures(yard, store, http, database_url, site):
    lease = store.queue.lease(yard.submit(fleets.noops(3)).id, store.node.devices[0], "holder")
    store.queue.record(lease, [fleets.outcome(lease.trials[0])])
    yard.submit(fleets.noops(2))
    store.leadership.hold("holder", "key")
    expected = {
        ("database_up",): 1,
        ("dispatchers",): 1,
        ("queued_trials",): 4,
        ("jobs", "running"): 1,
        ("jobs", "queued"): 1,
        ("jobs", "finished"): 0,
        ("results", "ok"): 1,
        ("devices", "cpu", "busy"): 1,
        ("devices", "dsp", "idle"): 1,
    }
    with closing(Store(database_url)) as same:
        app = in_process.app_of(Yard(same, site))
        other = TestClient(app, "http://localhost", headers=in_process.AUTHORIZED)
        for found in map(scrape, (http, other)):
            assert found.items() >= expected.items()
            assert 0 < found["longest_wait_seconds",] < 600


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_requests_are_counted_by_route_even_without_a_database(http, store, monkeypatch):
    for path in ("/api/v1/jobs/1", "/api/v1/jobs/2", "/made-up"):
        http.get(path)
    assert http.get("/metrics", headers={"Authorization": ""}).status_code == 401

    def outage():
        raise Unavailable("gone")

    monkeypatch.setattr(store.vitals, "tally", outage)
    found = scrape(http)
    counts = [(x[-1], n) for x, n in found.items() if x[0] == "request_seconds_count"]
    assert sorted(counts) == [("401", 1), ("404", 1), ("404", 2)]
    assert (found["database_up",], ("queued_trials",) in found) == (0, False)


def test_a_full_queue_refuses_until_it_has_room(yard, http, client, monkeypatch):
    yard.admission.most_trials = 2
    first = client.submit(fleets.noops(5), "a key")
    refusal = http.post("/api/v1/jobs", json=NOOP)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "30")
    assert "5 trials wait" in refusal.json()["detail"]
    assert client.submit(fleets.noops(5), "a key").id == first.id

    waits = []
    clock = {"monotonic": lambda: 0, "sleep": lambda x: (waits.append(x), yard.cancel(first.id))}
    monkeypatch.setattr(connection, "time", type("Clock", (), clock))
    assert (client.submit(NOOP).state, waits) == ("queued", [30])

    monkeypatch.setattr(limits, "QUEUED_JOBS", 1)
    client.patience_seconds = 29
    with pytest.raises(QueueFull, match="1 jobs wait"):
        client.submit(NOOP)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_night_that_meets_a_full_queue_has_failed(yard):
    schedule, yard.admission.most_trials = nightly(yard), 1
    yard.submit(fleets.noops(1))
    with pytest.raises(QueueFull):
        yard.schedules.run_now(schedule.id)
    yard.schedules.fire(START + timedelta(1))
    (firing,) = yard.schedules.firings(schedule.id, 10).items
    assert (firing.state, firing.reason[:17]) == ("failed", "the queue is full")
