from datetime import UTC, datetime, timedelta

import pytest

from benchyard.orchestrator.access.keeper import Keeper
from benchyard.orchestrator.bisection.records import Task
from tests.history.nights import BOX, Nights, timed
from tests.in_process import HttpClient

HIDDEN = {"project": "hidden-project", "name": "hidden-name", "benchmarks": [{"name": "noop"}]}


@pytest.fixture
def apart(yard):
    """As when benchmarks have an OS user of their own."""
    yard.access = Keeper(yard.store, runs_apart=True)


@pytest.fixture
def holder(app, client):
    """Makes a token, and gives an HTTP client that sends it."""

    def make(*scopes, **more):
        request = {"name": f"token-{len(client.tokens())}", "scopes": scopes} | more
        made = client.add_token(request)
        http = HttpClient(
            app, "http://localhost", headers={"Authorization": f"Bearer {made.token}"}
        )
        http.token = made
        return http

    return make


@pytest.fixture
def filled(client, yard, store):
    """One of everything, with the id 1, in a project whose texts all start with `hidden-`."""
    nights, own = Nights(client), {"project": HIDDEN["project"], "name": HIDDEN["name"]}
    for night in range(14):
        case = timed("hidden-case", nights.noisy(1 + (night > 9)), params={"n": "hidden-value"})
        nights.add(case, device=BOX, environment={"hidden-fact": night}, **own)
    (alert,) = client.alerts()
    until = datetime.now(UTC) + timedelta(1)
    client.triage(alert, {"note": "hidden-note", "mute": {"reason": "hidden-why", "until": until}})
    client.exclude(2, "hidden-reason")
    schedule = client.add_schedule({"name": "hidden-schedule", "cron": "@daily", "job": HIDDEN})
    store.queue.lease(client.run_schedule(schedule).id, store.node.devices[0], "test")
    task = Task(job=HIDDEN, good="hidden-good", bad="hidden-bad", budget_seconds=1)
    store.bisections.create(HIDDEN["project"], task, alert.id)
    yard.analyst.catch_up()
