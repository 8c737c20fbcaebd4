import io
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from benchyard.errors import Conflict, Forbidden, InvalidInput
from benchyard.models import JobRequest
from benchyard.models.project import Allowed
from benchyard.orchestrator.access.allowance import check_allowed
from benchyard.orchestrator.steward import look_into_alerts
from benchyard.orchestrator.store import schema
from tests.history.nights import BOX, Nights, timed
from tests.history.test_series import measure
from tests.repository import Repository

JOBS = "/api/v1/jobs"
NOOP = {"benchmarks": [{"name": "noop"}]}


def test_a_token_is_kept_as_a_hash_and_ends_with_its_sessions(app, client, holder, store):
    revoked, expired = holder("read"), holder("read")
    browser = TestClient(app, "http://localhost")
    browser.get(f"/login?token={revoked.token.token}")
    assert [x.get(JOBS).status_code for x in (revoked, expired, browser)] == [200] * 3
    assert revoked.token.expires_at - datetime.now(UTC) > timedelta(364)
    with store.database.write() as connection:
        assert revoked.token.token not in str(connection.execute(schema.tokens.select()).all())
        own = schema.tokens.c.id == expired.token.id
        connection.execute(schema.tokens.update().where(own).values(expires_at=1e9))
    client.revoke_token(revoked.token)
    assert [x.get(JOBS).status_code for x in (revoked, expired, browser)] == [401] * 3
    assert "expired on 2001-09-09" in expired.get(JOBS).text
    with pytest.raises(Conflict):
        client.add_token({"name": revoked.token.name, "scopes": "read"})
    for bad in (
        {"scopes": "admin", "projects": "p"},
        {"name": "admin"},
        {"expires_at": "2020-01-01T00:00Z"},
    ):
        with pytest.raises(InvalidInput):
            client.add_token({"name": "new", "scopes": "read"} | bad)


def test_only_an_admin_runs_code_as_the_services_user(holder, client):
    runner = holder("run")
    schedule = client.add_schedule({"name": "n", "cron": "@daily", "job": NOOP})
    for answer in (
        runner.post(JOBS, json=NOOP),
        runner.post(f"/api/v1/schedules/{schedule.id}/run"),
    ):
        assert (answer.status_code, "BENCHYARD_BENCHMARK_USER" in answer.text) == (403, True)
    assert holder("admin").post(JOBS, json=NOOP).status_code == 202


def test_a_limited_token_works_in_its_own_projects(holder, client, apart):
    own = holder("write", "run", projects=["a", "b"])
    for project in "abc":
        upload = {"project": project, "device": BOX, "results": [timed("x", 1)]}
        assert own.post("/api/v1/results", json=upload).status_code == (
            403 if project == "c" else 201
        )
    client.upload(upload)
    assert own.post(JOBS, json=NOOP | {"project": "a"}).status_code == 202
    assert [x["project"] for x in own.get(JOBS).json()["items"]] == ["a", "b", "a"]
    assert " trial" in own.get("/jobs/new").text and "not for" not in own.get("/jobs/new").text
    client.export_fully(export := io.BytesIO(), "a")
    assert own.post("/api/v1/imports", content=export.getvalue()).status_code == 403


def test_a_project_uses_only_what_an_admin_allows(holder, client, apart, tmp_path):
    runner, job = holder("run"), NOOP | {"source": {"folder": str(tmp_path)}}
    assert "source.folder" in runner.post(JOBS, json=job).json()["detail"]
    schedule = client.add_schedule(
        {"name": "n", "cron": "@daily", "job": job | {"env": {"KEY": "k"}}}
    )
    path = f"/api/v1/schedules/{schedule.id}"
    client.cancel(runner.post(f"{path}/run").json()["id"])
    client.change_project("default", {"allowed": {"paths": str(tmp_path)}})
    assert runner.post(JOBS, json=job).status_code == 202
    assert "secrets" in runner.patch(path, json={"job": schedule.job}).json()["detail"]
    client.change_project("default", {"allowed": {}})
    for run in (lambda: client.submit(job), lambda: client.run_schedule(schedule)):
        with pytest.raises(Forbidden):
            run()
    assert client.firings(schedule)[0].state == "failed"


def test_a_built_in_runs_only_in_an_interpreter_that_an_admin_allows(holder, client, apart):
    runner, job = holder("run"), NOOP | {"python": "/opt/env/bin/python"}
    refused = runner.post(JOBS, json=job)
    assert (refused.status_code, refused.json()["detail"][:7]) == (403, "python:")
    client.change_project("default", {"allowed": {"paths": "/opt/env"}})
    assert runner.post(JOBS, json=job).status_code == 202


@pytest.mark.parametrize(
    ("location", "is_allowed"),
    [
        ("https://git.test/team/code.git", True),
        ("https://user:secret@git.test/team/code", True),
        ("https://a.mirror.test/any", True),
        ("git@git.test:team/code.git", True),
        ("https://git.test/team-two/code", False),
        ("https://git.test/team/../other/code", False),
        ("https://git.test/team/%2e%2e/other", False),
        ("https://git.test@other.test/team/code", False),
        ("https://other.test/.mirror.test/code", False),
        ("https://other.test#.mirror.test/code", False),
        ("https://other.test?.mirror.test/code", False),
        ("{folder}/code", True),
        ("file://{folder}/code", True),
        ("{folder}-two/code", False),
        ("{folder}/../code", False),
        ("{folder}/link/code", False),
    ],
)
def test_a_location_cannot_pass_for_an_allowed_one(location, is_allowed, tmp_path):
    (tmp_path / "link").symlink_to("/")
    repositories = ["https://git.test/team", "https://*.mirror.test", "git@git.test:team"]
    allowed = Allowed(
        repositories=repositories, paths=[str(tmp_path)], asset_hosts=["*.mirror.test"]
    )
    location = location.format(folder=tmp_path)
    jobs = [{"source": {"git": location}}]
    if "git.test" not in location:
        jobs.append({"assets": [{"url": location, "sha256": "0" * 64, "as": "x"}]})
    for job in (JobRequest.read(NOOP | x) for x in jobs):
        try:
            check_allowed(job, allowed)
        except Forbidden:
            assert not is_allowed
        else:
            assert is_allowed


def test_the_audit_says_who_changed_what_and_holds_no_body(holder, client):
    reader, admin = holder("read"), holder("admin")
    job = admin.post(JOBS, json=NOOP | {"env": {"KEY": "hunter2"}}).json()
    reader.get(JOBS)
    admin.post(JOBS, json={})
    reader.post(f"{JOBS}/{job['id']}/cancel")
    assert [(x.token, x.path, x.status, x.made) for x in client.audit()][:3] == [
        (reader.token.name, f"{JOBS}/1/cancel", 403, None),
        (admin.token.name, JOBS, 202, "1"),
        ("admin", "/api/v1/tokens", 201, "2"),
    ]
    assert len(client.audit(admin.token.name)) == 1


def test_an_upload_has_one_audit_record_whether_or_not_it_is_new(holder, client):
    writer = holder("write")
    upload = {"device": BOX, "results": [timed("a", 1)]}
    for _ in range(2):
        writer.post("/api/v1/results", json=upload)
    deeds = [(x.method, x.path, x.status, x.made) for x in client.audit(writer.token.name)]
    assert deeds == [("POST", "/api/v1/results", 201, "1")] * 2


def test_the_commands(machine):
    made = machine.run(
        "token", "create", "ci", "--scope", "write,run", "--project", "p", "--expires", "never"
    )
    assert made.stdout.startswith("byt_")
    (token,) = machine.json("token", "revoke", "ci")["items"]
    assert (token["scopes"], token["expires_at"], bool(token["revoked_at"])) == (
        ["write", "run"],
        None,
        True,
    )
    (project,) = machine.json("projects", "p", "--allow-path", "/opt")["items"]
    assert project["allowed"] == {"repositories": [], "paths": ["/opt"], "asset_hosts": []}


def test_a_session_does_not_pass_to_a_token_that_gets_the_same_id(app, holder, store):
    browser = TestClient(app, "http://localhost")
    browser.get(f"/login?token={holder('read').token.token}")
    assert browser.get(JOBS).status_code == 200
    with store.database.write() as connection:
        connection.execute(schema.tokens.update().values(created_at=schema.tokens.c.created_at + 1))
    assert browser.get(JOBS).status_code == 401


def test_an_upload_cannot_have_its_commit_run_with_a_jobs_secrets(yard, client, tmp_path):
    repository, nights = Repository(tmp_path / "code"), Nights(client)
    job = {"source": {"git": str(repository.path)}, "env": {"KEY": "k"}}
    for _ in range(8):
        repository.commit()
        measure(yard, benchmarks=[{"name": "own", "command": ["true"]}], **job)
    repository.git("switch", "-c", "unmerged")
    for _ in range(4):
        claimed = {"commit": repository.commit(), "branch": "main"}
        nights.add(timed("forged", 2), revision=claimed)
    client.join(nights.series("forged"), nights.series("own"), "the same")
    client.triage(nights.alert(), {"state": "confirmed"})
    look_into_alerts(yard)
    assert (nights.alert().bisection, "Not run again" in nights.alert().notes[-1].text) == (
        None,
        True,
    )
