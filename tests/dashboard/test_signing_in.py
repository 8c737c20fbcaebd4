import time

import pytest

from benchyard.api import auth
from benchyard.api.app import create_app
from benchyard.api.dashboard.views import ROUTERS
from tests.dashboard.visitor import Visitor
from tests.in_process import AUTHORIZED

NOOP = {"benchmarks": [{"name": "noop"}]}
ROUTES = [
    (method, route.path.format(id=1))
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
    if route.path != "/login"
]


def test_a_stranger_is_led_to_sign_in_and_then_back(app):
    stranger = Visitor(app)
    for method, path in ROUTES:
        assert stranger.request(method, path).url.path == "/login"
    page = stranger.get("/jobs?state=queued")
    assert 'name="next" value="/jobs?state=queued"' in page.text
    assert stranger.get("/api/v1/jobs").headers["content-type"] == "application/problem+json"

    refused = stranger.post("/login", data={"token": "secre", "next": "/jobs"})
    assert "not this service" in refused.text
    assert not stranger.cookies
    back = stranger.post("/login", data={"token": " secret\n", "next": "/jobs?state=queued"})
    assert (back.status_code, back.url.path, back.url.query) == (200, "/jobs", b"state=queued")


def test_neither_the_cookie_nor_the_next_url_holds_the_token(app):
    for token in ("secret", "secret-mistyped"):
        answer = Visitor(app).get(f"/login?token={token}", follow_redirects=False)
        assert answer.status_code == 303
        assert "secret" not in str(answer.headers)
    cookie = Visitor(app, "https://localhost").get("/login?token=secret").history[0].headers
    assert all(x in cookie["set-cookie"] for x in ("HttpOnly", "SameSite=lax", "Secure"))


@pytest.mark.parametrize("wanted", ["//other.test", "/\\other.test", "/\t/x.test", "http://x.test"])
def test_signing_in_leads_to_no_other_site(app, wanted):
    query = {"token": "secret", "next": wanted}
    answer = Visitor(app).get("/login", params=query, follow_redirects=False)
    assert answer.headers["location"].startswith("/#")


def test_the_cookie_alone_only_reads_and_no_page_holds_the_key(app, visitor, yard):
    others = Visitor(app).sign_in().key
    for key in ("", others, *visitor.cookies.values()):
        for method, path in [*ROUTES, ("POST", "/api/v1/jobs"), ("DELETE", "/api/v1/jobs/1")]:
            if method != "GET":
                answer = visitor.request(method, path, json=NOOP, headers={"Benchyard-Key": key})
                assert answer.status_code == 401, path
    assert yard.jobs(1).items == []

    with_key = {"Benchyard-Key": visitor.key}
    assert Visitor(app).post("/api/v1/jobs", json=NOOP, headers=with_key).status_code == 401
    assert visitor.post("/api/v1/jobs", json=NOOP, headers=with_key).status_code == 202
    for path in ["/login", *(path for method, path in ROUTES if method == "GET")]:
        answer = visitor.get(path)
        assert visitor.key.partition(".")[2] not in answer.text + str(answer.headers)


def test_a_session_ends_with_time_with_the_token_and_on_signing_out(app, visitor, monkeypatch):
    assert visitor.get("/").url.path == "/"
    renewed = Visitor(create_app(app.state.context, "another"))
    renewed.cookies = visitor.cookies
    assert renewed.get("/").url.path == "/login"
    with monkeypatch.context() as patch:
        patch.setattr(auth, "SESSION_SECONDS", -2)
        assert Visitor(app).sign_in().get("/").url.path == "/login"
    forged = Visitor(app)
    ((name, cookie),) = visitor.cookies.items()
    forged.cookies[name] = f"{int(time.time()) * 2}-{cookie.partition('-')[2]}"
    assert forged.get("/").url.path == "/login"
    visitor.act("/logout")
    assert visitor.get("/").url.path == "/login"


def test_a_strange_host_name_stops_browsers_and_no_program(app):
    strange = Visitor(app, "http://bench.test:8642")
    refusal = strange.get("/login?token=secret")
    assert refusal.status_code == 400
    assert "BENCHYARD_HOSTS=bench.test" in refusal.json()["detail"]
    assert strange.get("/api/v1/jobs", headers=AUTHORIZED).status_code == 200
    assert strange.get("/healthz").status_code == 200

    named = create_app(app.state.context, "secret", ["a.test", " https://Bench.test:443/"])
    for url in ("http://bench.test", "http://192.0.2.1:8642", "http://[::1]:8642"):
        assert Visitor(named, url).get("/").status_code == 200


def test_every_answer_has_the_strict_policy(visitor):
    for path in ("/", "/login", "/nothing", "/api/v1/jobs", "/static/page.js"):
        policy = visitor.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
