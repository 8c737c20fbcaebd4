from datetime import UTC, datetime, timedelta

import pytest

from benchyard.errors import InvalidInput
from benchyard.orchestrator.bisection.records import Standing, Task
from benchyard.orchestrator.store import schema
from tests.history.nights import BOX, START, commit, timed

SOON = datetime.now(UTC) + timedelta(days=1)


def test_an_alert_from_its_first_point_to_its_fix(nights, client):
    nights.steady(20, a=1, b=2, calm=3)
    assert client.alerts() == []
    nights.steady(1, a=1.2, b=2.6, calm=3)
    first = nights.alert()
    assert (first.state, first.rule, first.series) == ("provisional", "outlier", 2)
    nights.steady(3, a=1.2, b=2.6, calm=3)
    alert = nights.alert()
    assert (alert.id, alert.state, alert.rule) == (first.id, "open", "step")
    assert (alert.good.commit, alert.bad.commit) == (commit(19), commit(20))
    assert alert.ratio == pytest.approx(1.3, rel=0.02)
    assert alert.title.startswith("b (cpu) and 1 more: time went from")
    client.triage(alert, {"state": "confirmed", "note": "<b>mine</b>"})
    nights.steady(5, a=1, b=2.6, calm=3)
    assert nights.alert().state == "confirmed"
    nights.steady(5, a=1, b=2, calm=3)
    alert = nights.alert()
    assert alert.state == "fixed"
    assert [x.text for x in alert.notes if not x.automatic] == ["<b>mine</b>"]
    assert [x.worse for x in client.changes(nights.series("a"))] == [True, False]


def test_a_spike_is_withdrawn_and_does_not_swallow_a_later_step(nights, client):
    nights.steady(20, a=1)
    nights.steady(1, a=1.5)
    assert nights.alert().state == "provisional"
    nights.steady(6, a=1)
    assert (nights.alert().state, client.changes(nights.series("a"))) == ("dismissed", [])
    nights.steady(6, a=1.5)
    assert [x.state for x in client.alerts()] == ["open", "dismissed"]


def test_a_large_step_does_not_blind_and_an_improvement_does_not_alert(nights, client):
    for level in (1, 10, 11, 5):
        nights.steady(15, a=level)
    assert len(client.changes(nights.series("a"))) == 3
    assert [x.bad.commit for x in client.alerts()] == [commit(30), commit(15)]


def test_it_names_the_phase_and_the_environment_and_knows_a_rates_direction(nights):
    for night in range(20):
        upload, driver = (1, "570") if night < 14 else (2, "580")
        values = {"time": 5, "upload": upload, "end_to_end": 5 + upload}
        metrics = {x: {"unit": "ms", "samples": [nights.noisy(y)]} for x, y in values.items()}
        metrics["rate"] = {"unit": "ops/s", "samples": [nights.noisy(90 / upload**2)]}
        nights.add({"benchmark": "a", "metrics": metrics}, environment={"driver": driver})
    alert = nights.alert()
    assert {x.series.metric for x in alert.changes} == {"upload", "end_to_end", "rate"}
    assert (alert.phase, alert.environment) == ("upload", {"driver": ("570", "580")})


def test_old_commits_measured_late_narrow_the_range_and_keep_the_triage(nights, client):
    for night in (*range(12), *range(30, 36)):
        nights.add(timed("a", nights.noisy(1 if night < 20 else 1.3)), night=night)
    wide = client.triage(nights.alert(), {"state": "dismissed", "note": "meant"})
    assert (wide.good.commit, wide.bad.commit) == (commit(11), commit(30))
    for night in range(12, 30):
        nights.add(timed("a", nights.noisy(1 if night < 20 else 1.3)), night=night)
    narrow = nights.alert()
    assert (narrow.id, narrow.state, narrow.notes) == (wide.id, "dismissed", wide.notes)
    assert (narrow.good.commit, narrow.bad.commit) == (commit(19), commit(20))


def test_two_alerts_that_turn_out_to_be_one_are_merged(nights, client):
    for night in range(20):
        names = "ab" if night != 12 else "a"
        nights.add(*(timed(x, nights.noisy(1 if night < 12 else 1.5)) for x in names))
    (late,) = (x for x in client.alerts() if x.bad.commit == commit(13))
    client.triage(late, {"state": "confirmed"})
    nights.add(timed("b", 1.5), night=12)
    (alert,) = client.alerts({"state": ["open", "confirmed"]})
    assert (alert.id, alert.state, alert.series) == (late.id, "confirmed", 2)


def test_recomputing_changes_nothing(nights, client, store):
    nights.steady(15, a=1)
    nights.steady(5, a=2)
    before = client.triage(nights.alert(), {"note": "looking"})
    for _ in range(2):
        store.projects.reorder("default")
        assert nights.alert() == before


def test_creep_is_caught(nights, client):
    levels = [1.0] * 30 + [1.003**step for step in range(70)]
    results = [
        timed("a", nights.noisy(x), measured_at=START + timedelta(i)) for i, x in enumerate(levels)
    ]
    client.upload({"device": BOX, "results": results})
    assert (nights.alert().rule, nights.alert().state) == ("creep", "open")


@pytest.mark.parametrize(("status", "kind"), [("wrong", "wrong"), ("timeout", "failed")])
def test_a_case_that_stops_working_alerts_until_it_works(nights, status, kind):
    never = {"benchmark": "never", "status": "failed"}
    nights.add(timed("a", 1), timed("b", 1), never)
    for _ in range(2):
        nights.add(*({"benchmark": x, "status": status} for x in "ab"), never)
        alert = nights.alert()
        assert (alert.kind, alert.state, alert.series) == (kind, "open", 2)
        assert alert.bad.commit == commit(1)
    nights.add(timed("a", 1), timed("b", 1), never)
    assert nights.alert().state == "fixed"


def test_a_case_that_stops_arriving_alerts(nights, client):
    nights.steady(4, a=1, b=1)
    nights.steady(3, unrelated=1)
    nights.add(timed("a", 1), night=-5)
    assert client.alerts() == []
    for state in ("provisional", "open", "open"):
        nights.steady(1, a=1)
        assert (nights.alert().title, nights.alert().state) == (
            "b (cpu): time stopped arriving",
            state,
        )
    nights.steady(1, a=1, b=1)
    assert nights.alert().state == "fixed"


def test_an_uploaded_case_that_drops_a_metric_alerts(nights, client):
    whole = timed("a", 1)
    whole["metrics"]["memory"] = {"unit": "B", "samples": [8]}
    for _ in range(3):
        nights.add(whole)
    nights.add(timed("a", 1), night=-5)
    nights.add({"benchmark": "a", "status": "failed"})
    assert [x.kind for x in client.alerts()] == ["failed"]
    for result, state in (
        (timed("a", 1), "provisional"),
        (timed("a", 1), "open"),
        (whole, "fixed"),
    ):
        nights.add(result)
        alert, _ = client.alerts()
        assert (alert.title, alert.state) == ("a (cpu): memory stopped arriving", state)


def test_metrics_that_come_and_go_are_not_missed(nights, client):
    def with_metrics(*names):
        result = timed("a", 1)
        result["metrics"] |= {x: {"unit": "", "samples": [8]} for x in names}
        return result

    for _ in range(3):
        nights.add(with_metrics("max_error", "peak_memory", "gc.time"))
    nights.add(
        *(with_metrics("once") | {"measured_at": f"2020-01-0{x}T00:00:00Z"} for x in (1, 2, 3))
    )
    nights.steady(2, a=1)
    assert client.alerts() == []


def test_nightly_uploads_that_stop_altogether_alert(nights, client, store):
    def age(days):
        jobs = schema.jobs
        with store.database.write() as connection:
            earlier = {x: jobs.c[x] - days * 86_400 for x in ("created_at", "audit_at")}
            connection.execute(jobs.update().values(earlier))

    for _ in range(6):
        nights.steady(1, a=1)
        age(1)
    age(2)
    assert client.alerts() == []
    age(1)
    assert (nights.alert().kind, nights.alert().state) == ("missing", "open")


def test_other_branches_alert_only_when_watched(nights, client):
    for night in range(18):
        nights.add(timed("a", nights.noisy(1 + (night > 12))), revision={"branch": "release/1"})
    assert (client.alerts(), len(client.changes(nights.series("a"), "release/1"))) == ([], 1)
    client.change_project("default", {"watched": "release/*"})
    assert nights.alert().branch == "release/1"


def test_muting_has_a_reason_and_an_end_and_hides_nothing_else(nights, client, store):
    nights.steady(15, a=1, b=1)
    nights.steady(4, a=2, b=2)
    client.mute({"benchmark": "a*", "reason": "flaky", "until": SOON})
    client.mute({"rule": "creep", "reason": "known", "until": SOON})
    assert nights.alert().muted is None
    muted = client.triage(nights.alert(), {"mute": {"reason": "next week", "until": SOON}}).muted
    assert muted.until - SOON < timedelta(seconds=1)
    assert client.triage(nights.alert(), {"mute": None}).muted is None
    client.mute({"benchmark": "b", "reason": "flaky too", "until": SOON})
    assert nights.alert().muted
    with store.database.write() as connection:
        connection.execute(schema.mutes.update().values(until=START.timestamp()))
    assert (nights.alert().muted, client.mutes()) == (None, [])
    for request in ({"reason": "x"}, {"until": SOON}, {"reason": "x", "until": START}):
        with pytest.raises(InvalidInput):
            client.mute(request)


def test_ingest_leaves_the_analysis_for_later(nights, store, yard):
    nights.steady(3, a=1, b=1)
    assert len(store.analyses.behind()) == 2
    assert not yard.analyst.catch_up(seconds=0)
    assert yard.analyst.catch_up()
    assert store.analyses.behind() == []


def test_a_dismissal_covers_only_the_size_that_it_saw(nights, client):
    nights.steady(25, 0.003, a=1)
    nights.steady(3, 0.003, a=1.03)
    client.triage(nights.alert(), {"state": "dismissed"})
    nights.steady(10, 0.003, a=2)
    newest, *_, first = client.alerts()
    assert (newest.state, first.state) == ("open", "dismissed")
    assert newest.ratio > 1.9


def test_a_series_that_comes_late_shares_a_dismissal_only_if_it_is_no_worse(nights, client):
    nights.steady(20, a=1)
    nights.steady(6, a=1.2)
    client.triage(nights.alert(), {"state": "dismissed"})
    for night in range(26):
        levels = {"alike": 1.2, "worse": 3} if night >= 20 else {"alike": 1, "worse": 1}
        nights.add(*(timed(x, nights.noisy(y)) for x, y in levels.items()), night=night)
    assert [(x.state, x.series) for x in client.alerts()] == [("open", 1), ("dismissed", 2)]


def test_a_large_step_is_not_fixed_while_a_part_of_it_is_left(nights):
    for level in (1, 3, 1.3):
        nights.steady(12, a=level)
    assert nights.alert().state == "open"


def test_triage_outlives_a_rename_and_the_first_bad_point(nights, client):
    nights.steady(15, a=1)
    jobs = [nights.steady(1, a=1.3) for _ in range(7)]
    client.triage(nights.alert(), {"state": "dismissed"})
    client.exclude(client.results(jobs[0])[0], "odd")
    assert nights.alert().bad.commit == commit(16)
    client.delete_job(jobs[1])
    client.rename(nights.series("a"), {"benchmark": "b", "reason": "tidied"})
    assert (nights.alert().state, nights.alert().bad.commit) == ("dismissed", commit(17))


@pytest.mark.parametrize("points", [1, 5])
def test_a_re_run_that_found_noise_holds_until_the_nights_belie_it(nights, store, points):
    def re_run(is_whole=True):
        task = Task(job={}, good="a", bad="b", budget_seconds=1, is_whole=is_whole)
        started = store.bisections.create("default", task, nights.alert().id)
        store.bisections.save(started, Standing(cause="noise"), "finished")
        return nights.alert().state

    nights.steady(20, a=1)
    nights.steady(points, a=1.3)
    assert (re_run(is_whole=False) in ("provisional", "open"), re_run()) == (True, "dismissed")
    for state in ("dismissed", "open"):
        nights.steady(1, a=1.3)
        assert nights.alert().state == state
    assert re_run() == "open"


def test_an_excluded_outliers_alert_does_not_pass_to_the_next_night(nights, client):
    nights.steady(15, 0.003, a=1)
    (odd,) = client.results(nights.steady(1, 0.003, a=1.5))
    client.triage(nights.alert(), {"state": "dismissed"})
    client.exclude(odd, "a backup ran")
    nights.steady(1, 0.003, a=1.2)
    assert [x.state for x in client.alerts()] == ["provisional", "dismissed"]
