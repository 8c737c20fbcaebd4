"""The routes on a real store. Nothing dispatches here."""

import hashlib
import io
import json
import tarfile

from benchyard import limits
from benchyard.api.app import create_app
from benchyard.api.context import Context
from tests import in_process
from tests.fleets import outcome

NOOP = {"benchmarks": [{"name": "noop"}]}
JOBS = "/api/v1/jobs"


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


def xent(**fields):
    return {"benchmarks": [{"name": "sparse_xent", **fields}]}


def test_every_route_but_the_health_checks_needs_the_token(app, http):
    paths = http.get("/openapi.json").json()["paths"]
    calls = [(method, path.format(id=1, project="p")) for path in paths for method in paths[path]]
    calls += [("get", path) for path in ("/", "/openapi.json", "/login", "/login?token=x", "/none")]
    assert len(calls) > 15
    for header in ({}, {"Authorization": "Bearer secre"}, {"Authorization": "Basic secret"}):
        for method, path in calls:
            response = in_process.HttpClient(app, "http://localhost").request(
                method, path, headers=header
            )
            if path in ("/healthz", "/readyz"):
                assert response.status_code == 200
            else:
                problem(response, 401)


def test_it_is_not_ready_before_its_workers(yard):
    starting = create_app(Context(yard, lambda: False, lambda: False), "secret")
    problem(in_process.HttpClient(starting).get("/readyz"), 503)


BAD_JOBS = [
    ({}, "benchmarks", "Field required"),
    ({"benchmarks": []}, "benchmarks", "must not be empty"),
    ({"benchmarks": [{"name": "sparse_xnet"}]}, "benchmarks[0].name", "did you mean 'sparse_xent'"),
    (NOOP | {"device": ["cpu"]}, "device", "did you mean 'devices'"),
    (NOOP | {"measure": {"precison": 0.1}}, "measure.precison", "did you mean 'precision'"),
    (NOOP | {"measure": {"rounds": 0}}, "measure.rounds", "greater than or equal to 1"),
    (NOOP | {"measure": {"precision": "0.1"}}, "measure.precision", "valid number"),
    (NOOP | {"measure": {"max_seconds": float("nan")}}, "measure.max_seconds", "finite"),
    (NOOP | {"devices": ["gpuu"]}, "devices[0]", "did you mean 'gpu'"),
    (NOOP | {"devices": ["gpu:emulate"]}, "devices[0]", "did you mean 'emulated'"),
    (NOOP | {"threads": [0]}, "threads[0]", "from 1 to"),
    (NOOP | {"threads": [True]}, "threads[0]", "whole number"),
    (NOOP | {"priority": 1.5}, "priority", "valid integer"),
    (NOOP | {"project": "a\0b"}, "project", "control characters"),
    (NOOP | {"name": "\ud800"}, "name", "control characters"),
    (NOOP | {"\ud800": 1}, "\\ud800", "unknown key"),
    (xent(params={"batch": "\ud800"}), "benchmarks[0].params.batch[0]", "surrogates"),
    (NOOP | {"override_params": {"sead": 1}}, "override_params.sead", "did you mean 'seed'"),
    (NOOP | {"source": {"git": "--upload-pack=x"}}, "source.git", "must not start with '-'"),
    (NOOP | {"source": {"git": "/r", "revision": "-x"}}, "source.revision", "must not start"),
    (NOOP | {"source": {"git": "/r", "revision": 1234567}}, "source.revision", "in quotes"),
    (NOOP | {"source": {"git": "relative"}}, "source.git", "absolute path"),
    (
        NOOP | {"source": {"revision": {"snapshot": "0" * 64}}},
        "source.revision",
        "no such snapshot",
    ),
    (NOOP | {"baseline": "main"}, "", "needs `source.git`"),
    (NOOP | {"against": "nupmy"}, "against", "did you mean 'numpy'"),
    (NOOP | {"env": {"A": "\0"}}, "env.A", "pattern"),
    (NOOP | {"assets": {"url": "/a", "sha256": "0" * 64, "as": "../a"}}, "assets[0].as", "inside"),
    ({"benchmarks": {"file": "bench.py"}}, "benchmarks[0].file", "needs a `source`"),
    ({"benchmarks": {"command": ["true"]}}, "benchmarks[0]", "needs a `name`"),
    ({"benchmarks": {"name": "a", "command": "ls -l"}}, "benchmarks[0].command", "valid list"),
    (xent(parms={}), "benchmarks[0].parms", "did you mean 'params'"),
    (xent(params={"clases": [1]}), "benchmarks[0].params.clases", "did you mean 'classes'"),
    (xent(params={"batch": []}), "benchmarks[0].params.batch", "must not be empty"),
    (xent(params={"batch": [4, -1]}), "benchmarks[0].params.batch", "at least 1, not -1"),
    (xent(params={"batch": ["4"]}), "benchmarks[0].params.batch", "type integer, not '4'"),
    (xent(params={"batch": [1.5]}), "benchmarks[0].params.batch", "type integer"),
    (xent(params={"batch": [True]}), "benchmarks[0].params.batch", "type integer"),
    (xent(params={"batch": [None]}), "benchmarks[0].params.batch", "type integer"),
    (xent(params={"batch": [[4]]}), "benchmarks[0].params.batch[0]", "not list"),
    (xent(params={"batch": [10**400]}), "benchmarks[0].params.batch", "at most"),
    (xent(cases=[{}, {"batch": 0}]), "benchmarks[0].cases[1].batch", "at least 1"),
    (xent(params={"batch": 1000, "classes": 1e6}), "benchmarks[0].params", "measure.memory_bytes"),
    (xent(implementations=["halid"]), "benchmarks[0].implementations[0]", "did you mean 'halide'"),
    (
        {"benchmarks": [{"name": "avg_filter", "params": {"dtype": "float23"}}]},
        "benchmarks[0].params.dtype",
        "did you mean 'float32'",
    ),
    (
        {"benchmarks": [{"name": "memory_add", "params": {"w3_offset": 10**6}}]},
        "benchmarks[0].params",
        "w3_offset",
    ),
]


def test_a_bad_job_gets_422_with_its_field_and_nothing_is_stored(http):
    for job, field, cause in BAD_JOBS:
        (error,) = problem(http.post(JOBS, content=json.dumps(job)), 422)["errors"]
        assert (error["field"], cause in error["cause"]) == (field, True), error
    assert http.get(JOBS).json() == {"items": [], "next": None}


def test_a_bad_body_is_refused_with_its_cause(http):
    too_large = b" " * (limits.BODY_BYTES + 1)
    for body, status, cause in [
        (b"", 422, "not valid JSON"),
        (b'{"benchmarks":\n[,]}', 422, "line 2"),
        (b"\xff\xff\xff", 422, "not valid JSON"),
        (b"[]", 422, "valid dictionary"),
        (b'{"name": "a", "name": "b"}', 422, "'name' is given twice"),
        (b"[" * 17 + b"]" * 17, 422, "16 levels"),
        (b"[" * 100_000, 422, "16 levels"),
        (too_large, 413, "8 MiB"),
        (iter([too_large]), 413, "8 MiB"),
    ]:
        assert cause in problem(http.post(JOBS, content=body), status)["detail"]


def test_bad_addresses_and_queries(http):
    for path in (
        "jobs/9",
        "jobs/x",
        f"jobs/{2**70}",
        "jobs/9/results",
        "jobs/9/events",
        "results/9",
    ):
        problem(http.get(f"/api/v1/{path}"), 404)
    problem(http.post(f"{JOBS}/9/cancel"), 404)
    problem(http.patch("/api/v1/devices/9", json={"drain": True}), 404)
    problem(http.delete(JOBS), 405)
    for query in ("limit=0", "limit=10001", "cursor=x", "state=done", "project=%00", "stat=queued"):
        (error,) = problem(http.get(f"{JOBS}?{query}"), 422)["errors"]
        assert query.startswith(error["field"])


def test_a_dry_run_lists_the_trials_and_stores_nothing(http):
    response = http.post(f"{JOBS}?dry_run=true", json=xent(params={"batch": [1, 2]}))
    assert response.status_code == 200
    assert [trial["params"]["batch"] for trial in response.json()["items"]] == [1, 2]
    assert http.get(JOBS).json()["items"] == []


def test_the_examples_in_the_openapi_document_are_accepted(http):
    post = http.get("/openapi.json").json()["paths"][JOBS]["post"]
    examples = post["requestBody"]["content"]["application/json"]["examples"].values()
    assert [http.post(JOBS, json=x["value"]).status_code for x in examples] == [202] * 3


def test_a_repeated_post_gives_the_first_job(http):
    first, again = (http.post(JOBS, json=NOOP, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert first.json() == again.json() == http.get(first.headers["location"]).json()
    problem(http.post(JOBS, json=xent(), headers={"Idempotency-Key": "k"}), 409)


def test_a_device_that_nobody_has_ends_the_job_at_once_as_skipped(http):
    job = http.post(JOBS, json=NOOP | {"devices": ["gpu"]}).json()
    assert (job["state"], job["counts"]["skipped"], job["counts"]["ok"]) == ("finished", 1, 0)
    (result,) = http.get(f"{JOBS}/{job['id']}/results").json()["items"]
    assert (result["device"]["kind"], result["device"]["id"], result["metrics"]) == (
        "gpu",
        None,
        {},
    )
    assert "install one" in result["error"]


def test_every_list_pages_through_all_its_items(http):
    for project in "aba":
        http.post(
            JOBS, json=xent(params={"batch": [1, 2, 3]}) | {"devices": "gpu", "project": project}
        )
    for path in ("jobs", "jobs/1/results", "devices", "benchmarks"):
        whole, paged, cursor = http.get(f"/api/v1/{path}").json(), [], {}
        while page := http.get(f"/api/v1/{path}", params={"limit": 1, **cursor}).json():
            paged += page["items"]
            if page["next"] is None:
                break
            cursor = {"cursor": page["next"]}
        assert len(paged) >= 3
        assert whole == {"items": paged, "next": None}
    assert [job["id"] for job in http.get(f"{JOBS}?project=a").json()["items"]] == [3, 1]


def test_events_resume_after_the_last_one_seen(http, store):
    http.post(JOBS, json=xent(params={"batch": [1, 2, 3]}))
    lease = store.queue.lease(1, store.node.devices[0], "holder")
    store.queue.record(lease, [outcome(lease.trials[1])])
    http.post(f"{JOBS}/1/cancel")
    lines = http.get(f"{JOBS}/1/events", headers={"Last-Event-ID": "1"}).text.splitlines()
    assert [x for x in lines if x.startswith("event")] == ["event: result"] * 2 + ["event: job"]
    *results, job = (json.loads(x[6:]) for x in lines if x.startswith("data"))
    assert ([x["params"]["batch"] for x in results], job["state"]) == ([1, 3], "cancelled")


def test_a_device_can_be_drained(http):
    device = http.patch("/api/v1/devices/1", json={"drain": True}).json()
    assert device.keys() >= {"id", "node", "kind", "class", "engine", "simulated", "state"}
    assert device["state"] == http.post(JOBS, json=NOOP).json()["waiting"][0]["state"] == "drained"


def test_a_snapshot_is_a_whole_archive_and_is_kept_under_its_digest(http):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as members:
        members.add(__file__, "bench.py")
    content = archive.getvalue()
    for broken in (b"", b"text", content[:1000]):
        problem(http.post("/api/v1/snapshots", content=broken), 422)
    snapshot = http.post("/api/v1/snapshots", content=content).json()
    assert snapshot["snapshot"] == hashlib.sha256(content).hexdigest()
    job = http.post(
        JOBS, json={"source": {"revision": snapshot}, "benchmarks": {"file": "bench.py"}}
    )
    assert (job.status_code, job.json()["state"]) == (202, "planning")
    problem(http.get(f"{JOBS}/1/comparison"), 404)
