"""What the pages say and do, without a browser."""

import html
import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from benchyard.api.dashboard.charts.plot import Scale
from benchyard.api.dashboard.charts.sweep import Sweep
from benchyard.api.dashboard.forges import commit_url, range_url
from benchyard.api.dashboard.views.jobs import seconds_left
from benchyard.models import AlertQuery, SeriesQuery, Upload
from tests import fleets
from tests.dashboard import scenery
from tests.dashboard.visitor import words
from tests.history.nights import BOX

on_both_databases = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def sweep(yard, store):
    return scenery.add_sweep(yard, store.node.devices)


def upload(yard, *results):
    return yard.intake.upload(Upload.read({"device": scenery.CPU, "results": results}))


def timed(samples, unit="s", metric="time", **more):
    return {"benchmark": "b", "metrics": {metric: {"unit": unit, "samples": samples}}} | more


def test_an_empty_yard_says_what_to_do_next(visitor):
    for path in ("/", "/jobs", "/series", "/compare", "/alerts", "/schedules"):
        assert re.search(r'class="empty">.*href="/(jobs|schedules)/new', visitor.get(path).text)


def test_failures_keep_the_parameter_that_they_share(visitor, yard):
    sound = [timed([1], params={"size": 1, "m": m}) for m in (1, 2)]
    failed = [
        {"benchmark": "b", "status": "failed", "params": {"size": 7777, "m": m}} for m in (1, 2)
    ]
    job = upload(yard, *sound, *failed)
    assert "size=7777 m=2" in visitor.read(f"/jobs/{job.id}?status=failed")


@on_both_databases
def test_every_page_opens(visitor, yard, store, tmp_path):
    paths = scenery.add_everything(yard, store.node.devices, tmp_path / "repository")
    pages = {name: visitor.read(path) for name, path in paths.items()}
    assert re.search(r"Open alerts 1 .* Largest movers .*\+1\d\.\d% worse", pages["overview"])
    assert re.search(f"It may still be [0-9a-f]+ {re.escape(scenery.HOSTILE)}", pages["alert"])
    assert "driver 550.54 -> 560.28" in pages["history"]
    assert "dsp (simulated)" in pages["overlay"]
    assert pages["schedule"].count("missed") == 4
    assert "POST /api/v1/jobs Submit job" in pages["docs"]
    assert f"it said {scenery.HOSTILE}" in pages["job"]
    assert "https://forge.test/team/kernels/commit/" in visitor.get(paths["history"]).text


def test_results_are_filtered_and_sorted_by_the_url(visitor, sweep):
    def cases(**query):
        page = visitor.read(f"/jobs/{sweep.id}", **query).partition("Apply")[2]
        return re.findall(r"batch=(\d+) classes=(\d) (\S+)", page)

    assert cases(sort="-value")[:2] == [("1000", "4", "cpu"), ("1000", "2", "cpu")]
    assert [x[0] for x in cases(sort="value")[-2:]] == ["5", "5"]
    assert cases(search="batch=10 dsp", status="") == [("10", x, "dsp:model") for x in "24"]
    assert cases(status="wrong", device=fleets.CPU.device_class) == [("5", "2", "cpu")]
    assert cases() == cases(search="batch") != cases(status="ok") == cases(status="ok", search="b")
    link = re.search(r'href="([^"]*)">Device<', visitor.get("/jobs/1?search=cpu&page=3").text)
    assert html.unescape(link[1]) == "/jobs/1?search=cpu&sort=device"


def test_a_large_job_is_paged_and_names_what_varies_only_between_its_pages(visitor, client):
    results = [timed([1], params={"m": m, "n": n}) for m in range(5) for n in range(100)]
    job = client.upload({"device": BOX, "results": results})
    shown = re.findall(r"m=(\d) n=(\d+)", visitor.read(f"/jobs/{job.id}", page=3))
    assert shown == [("2", str(n)) for n in range(100)]


def test_a_sweeps_charts_show_what_was_planted(visitor, sweep):
    page = visitor.read(f"/jobs/{sweep.id}/charts", **{"at.classes": 2})
    assert "wins from about batch = 50 (it loses at 10 and wins at 1000)" in page
    assert "From its profile: 10.00 GB/s and 4.000 Gflop/s" in page
    assert re.search(r"classes \\ batch 1 5 10 1000 2 2.000 us \S+ wrong 20.00 us", page)
    bars = re.findall(
        r'phase-\d" x="([\d.]+)%" width="([\d.]+)', visitor.get("/jobs/1/charts").text
    )
    assert bars[:3] == [("0.0", "50.0"), ("50.0", "20.0"), ("70.0", "30.0")]


def test_parameters_that_move_together_make_one_curve(yard):
    job = upload(yard, *(timed([n], params={"m": n, "n": n}) for n in (1, 10, 100)))
    (line,) = Sweep(yard.store.sheets.rows(job.id, "time"), {}).curve().lines
    assert [(x.x, x.y) for x in line.marks] == [(1, 1), (10, 10), (100, 100)]


def test_a_scale_has_round_ticks_where_they_belong():
    assert Scale([1e-6, 1e-3], "s", log=True, margin=0).ticks[1] == (33.33, "10 us")
    assert Scale([0, 2e9], "B/s", margin=0).ticks[-2:] == [(75, "1.5 GB/s"), (100, "2 GB/s")]


@pytest.mark.parametrize(
    "samples", [[0.0], [-3.0, 0.0, 5.0], [1e-300, 1e99], [1.0, 1.0 + 2e-16], [2.5] * 3000]
)
def test_odd_numbers_and_facts_are_drawn(visitor, yard, http, samples):
    info = {"roofline": {"intensity": "x"}, "warmup": 3, "warmup_seconds": "x", "stopped": []}
    sizes = (None, 10**400, "a", True, -1.5)
    job = upload(yard, *(timed(samples, "", "score", params={"n": n}, info=info) for n in sizes))
    for path in ("/", "/results/1", "/series", "/series/1", "/jobs/1?sort=case", "/jobs/1/charts"):
        assert "score" in visitor.read(path), path
    assert "Scaling of score" in http.get(f"/api/v1/jobs/{job.id}/report").text


def test_a_bad_url_gets_a_page_that_says_why(visitor, sweep):
    for path, status, cause in (
        ("/nothing", 404, "no such page"),
        ("/results/999", 404, "no result 999"),
        ("/jobs/1?sort=size", 422, "sort: Input should be"),
        ("/series/1?overlay=x", 422, "overlay[0]"),
        ("/jobs/new?benchmark=nop", 404, "did you mean 'noop'"),
        ("/compare?head=1&base_device=gpu", 200, "unknown device 'gpu'"),
    ):
        answer = visitor.get(path)
        assert (answer.status_code, cause in words(answer.text)) == (status, True), path


def test_the_form_and_its_curl_command_make_the_same_job(visitor, yard, http):
    form = {"filled": 1, "benchmark": "sparse_xent", "params.classes": "1e3, 10", "name": "it's"}
    form |= {"devices": ["cpu", "dsp:model"], "implementations": "numpy"}
    page = visitor.read("/jobs/new", **form)
    assert "4 trials" in page
    command = shlex.split(re.search(r"curl http.* Copy", page)[0].replace("\\ ", ""))
    posted = http.post("/api/v1/jobs", json=json.loads(command[command.index("-d") + 1])).json()
    assert visitor.act("/jobs/new", **form).headers["hx-redirect"] == "/jobs/2"
    assert visitor.act("/jobs/2/again").headers["hx-redirect"] == "/jobs/3"
    visitor.act("/jobs/2/cancel")
    assert [x.state for x in yard.jobs(9).items] == ["queued", "cancelled", "queued"]
    first, *others = (yard.store.jobs.as_accepted(x)[0] for x in (posted["id"], 2, 3))
    assert others == [first, first]

    refused = visitor.act("/jobs/new", **form | {"params.batch": "0", "threads": "many"})
    assert re.search(r'field-threads-help" class="error">must be a whole number', refused.text)
    assert len(yard.jobs(9).items) == 3


def test_the_estimate_follows_the_pace_so_far(yard):
    job = yard.submit(fleets.noops(10))
    assert seconds_left(job) is None
    job.started_at = datetime.now(UTC) - timedelta(seconds=300)
    job.counts.ok, job.counts.skipped = 3, 2
    assert seconds_left(job) == pytest.approx(500, rel=0.05)


def test_a_device_shows_its_trial_and_an_unchanged_page_is_not_sent_again(visitor, yard, store):
    seen = {"Benchyard-Seen": visitor.get("/devices").headers["benchyard-seen"]}
    assert visitor.get("/devices", headers=seen).status_code == 204
    store.queue.lease(yard.submit(fleets.noops(1)).id, store.node.devices[0], "holder")
    assert "busy #1 noop seed=0" in words(visitor.get("/devices", headers=seen).text)


def test_a_backlog_is_told_and_an_alert_can_be_muted(visitor, yard):
    scenery.add_nights(yard, names=["b"], nights=25)
    upload(yard, timed([1.0]))
    refreshed = visitor.get("/alerts", headers={"HX-Request": "true"})
    assert "1 series with new results is still being analysed" in words(refreshed.text)
    (alert,) = yard.watch.alerts(AlertQuery(), 9).items
    path = f"/alerts/{alert.id}/triage"
    assert "say why" in visitor.act(path, action="mute", days=7).json()["detail"]
    visitor.act(path, action="mute", days=7, note="known")
    assert "Nothing needs you" in visitor.read("/")
    visitor.act(f"/mutes/{yard.watch.alert(alert.id).muted.id}/end")
    assert "Open alerts 1" in visitor.read("/")


def test_two_points_are_judged_in_their_series_direction(visitor, yard):
    for value in (100, 300):
        upload(yard, timed([value], "ops/s", "rate"))
    (series,) = yard.history.series(SeriesQuery(), 9).items
    assert visitor.read(f"/series/{series.id}/pair", base=1, head=2).startswith("faster 3x")


def test_editing_a_schedule_keeps_its_secret_and_never_shows_it(visitor, yard):
    job = "env: {API_TOKEN: hunter2, MODE: '007'}\r\nbenchmarks: [{name: noop}]"
    form = {"name": "n", "cron": "@daily", "timezone": "Europe/Oslo", "job": job}
    assert visitor.act("/schedules/new", **form).headers["hx-redirect"] == "/schedules/1"
    page = visitor.get("/schedules/1/edit").text
    assert "hunter2" not in page + visitor.get("/schedules/1").text
    shown = html.unescape(re.search("<textarea[^>]*>(.*)</textarea>", page, re.S)[1])
    assert "line 1" in visitor.act("/schedules/1/edit", **form | {"job": "a: b: c"}).text
    visitor.act("/schedules/1/edit", **form | {"job": shown, "budget_seconds": "600"})
    assert yard.schedules.get(1).budget_seconds == 600
    assert visitor.act("/schedules/1/run").headers["hx-redirect"] == "/jobs/1"
    assert yard.store.jobs.as_accepted(1)[0].env == {"API_TOKEN": "hunter2", "MODE": "007"}
    visitor.act("/schedules/1/delete")
    assert yard.schedules.all(None, 9).items == []


@pytest.mark.parametrize(
    ("repository", "link"),
    [
        ("https://me:secret@github.com/a/b.git", "https://github.com/a/b/commit/"),
        ("git@github.com:a/b.js.git", "https://github.com/a/b.js/commit/"),
        ("ssh://git@gitlab.test:2222/a/b/c", "https://gitlab.test/a/b/c/-/commit/"),
        ("http://forge.test:3000/a/b/", "http://forge.test:3000/a/b/commit/"),
        ("git@bitbucket.org:a/b.git", "https://bitbucket.org/a/b/commits/"),
        ("ssh://git@ssh.github.com:443/a/b.git", "https://github.com/a/b/commit/"),
        ("https://bitbucket.example.com/scm/a/b.git", None),
        ("git@ssh.dev.azure.com:v3/a/b/c", None),
        ("/srv/git/b.git", None),
        ("file:///srv/b", None),
        ("javascript:alert(1)//a.b/c", None),
    ],
)
def test_commit_links(repository, link):
    assert commit_url(repository, "abc1234") == (link and f"{link}abc1234")
    assert range_url(repository, "abc1234", "../x") is None
