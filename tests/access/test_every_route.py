"""Walks all that the application serves, so a new route or page is checked without being named."""

import re
from datetime import UTC, datetime, timedelta

from benchyard.api import scopes
from benchyard.api.dashboard.views import ROUTERS as PAGES
from benchyard.orchestrator.store import schema
from tests.access.conftest import HIDDEN
from tests.history.nights import BOX, timed

WRITE = r"/results|/imports|/alerts/|/mutes|/series/|/edits"
RUN = r"/jobs(?!/1$)|/snapshots|/bisections|/schedules|/alerts/1/bisect"
ADMIN_READS = r"/targets|/notices|/tokens|/audit"
LATER = datetime.now(UTC) + timedelta(1)
# Whichever of these a call takes, it must not reach the hidden project.
BODIES = [
    HIDDEN,
    {"name": "mine", "cron": "@daily", "job": HIDDEN},
    {"project": HIDDEN["project"], "device": BOX, "results": [timed("mine", 1)]},
    {"project": HIDDEN["project"], "reason": "mine", "until": LATER.isoformat()},
    {"job": HIDDEN | {"source": {"git": "/"}}, "good": "a", "bad": "b"},
    *({"alert": 1}, {"state": "dismissed"}, {"paused": True}, {"reason": "mine"}),
    *({"reason": "mine", "benchmark": "mine"}, {"reason": "mine", "into": 1}),
]
QUERIES = [
    *("", "project=hidden-project", "job=1", "format=jsonl&job=1", "head=1", "base=1&head=2"),
    *("overlay=1", "base=1&head=3", "benchmark=hidden-case", "search=case"),
]


def calls(app):
    """Each method and path, with 1 for an id."""
    paths = app.openapi()["paths"]
    found = [(method.upper(), path) for path in paths for method in paths[path]]
    found += [(x, route.path) for router in PAGES for route in router.routes for x in route.methods]
    found += [("GET", "/metrics")]
    left_out = ("/healthz", "/readyz", "/login", "/logout")
    return [
        (method, re.sub(r"\{.*?\}", "1", path.replace("{project}", HIDDEN["project"])))
        for method, path in found
        if path not in left_out
    ]


def needed(method, path):
    path = path.removeprefix("/api/v1")
    if path.startswith("/nodes"):
        return "worker"
    if method == "GET":
        return "admin" if re.match(ADMIN_READS, path) else "read"
    return "run" if re.match(RUN, path) else "write" if re.match(WRITE, path) else "admin"


def test_each_call_is_refused_without_its_scope_and_only_then(app, holder, apart):
    holders = {scope: holder(scope) for scope in ("read", "write", "run", "worker")}
    assert len(calls(app)) > 75
    for method, path in calls(app):
        wanted = needed(method, path)
        for scope, http in holders.items():
            may = scope == wanted or (wanted == "read" and scope != "worker")
            response = http.request(method, path, json={})
            assert (response.status_code != 403) == may, (scope, method, path, response.text)
    names = {
        each["operationId"] for path in app.openapi()["paths"].values() for each in path.values()
    }
    assert scopes.NEEDED.keys() <= names


def test_a_token_for_one_project_neither_sees_nor_touches_another(
    app, holder, apart, filled, store, http
):
    def stored():
        tables = (x for x in schema.metadata.sorted_tables if x is not schema.deeds)
        with store.database.read() as connection:
            return {x.name: connection.execute(x.select()).all() for x in tables}

    outsider = holder("write", "run", projects=["own", "also-own"])
    before, shown_to_an_admin = stored(), 0
    for method, path in calls(app):
        if method == "GET":
            shown_to_an_admin += "events" not in path and "hidden-" in http.get(path).text
            answers = [(x, outsider.get(f"{path}?{x}")) for x in QUERIES]
        else:
            answers = [(str(x), outsider.request(method, path, json=x)) for x in BODIES]
            form = {
                "state": "dismissed",
                "note": "mine",
                "reason": "mine",
                "project": "hidden-project",
            }
            answers += [
                (str(form), outsider.request(method, f"{path}?project=hidden-project", data=form))
            ]
        for asked, answer in answers:
            assert answer.status_code < 500, (method, path, asked)
            told = set(re.findall(r"hidden-[a-z]+", answer.text))
            assert all(x in path + asked for x in told), (method, path, asked, told)
            if path.startswith("/api") and re.search(r"/1\b", path):
                assert answer.status_code >= 400, (method, path, asked)
    assert stored() == before
    assert shown_to_an_admin > 20
