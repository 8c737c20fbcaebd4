from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from benchyard.errors import Conflict, InvalidInput
from benchyard.models import ScheduleChange, ScheduleRequest
from benchyard.orchestrator.schedules.cron import Cron
from benchyard.orchestrator.store import Store, schema
from benchyard.orchestrator.yard import Yard
from tests import fleets
from tests.repository import Repository

NOOP = {"benchmarks": [{"name": "noop"}]}
START = datetime(2030, 1, 1, tzinfo=UTC)


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def nightly(yard, job=NOOP, now=START, **more):
    request = ScheduleRequest.read({"name": "n", "cron": "@nightly", "job": job} | more)
    return yard.schedules.create(request, now)


def states(yard, schedule):
    return [x.state for x in reversed(yard.schedules.firings(schedule.id, 100).items)]


def finish(yard, count=None):
    """Answers the queue's first trials. Gives their seeds."""
    (demand,) = yard.store.queue.demands()
    lease = yard.store.queue.lease(demand.job_id, yard.store.node.devices[0], "test")
    yard.store.queue.record(lease, list(map(fleets.outcome, lease.trials[:count])), release=True)
    return [x.params["seed"] for x in lease.trials[:count]]


@pytest.mark.parametrize(
    ("cron", "zone", "after", "slots"),
    [
        ("30 2 * * *", "Europe/Berlin", "2030-03-30", "03-30T01:30 03-31T01:00 04-01T00:30"),
        ("30 2 * * *", "Europe/Berlin", "2030-10-26", "10-26T00:30 10-27T00:30 10-28T01:30"),
        ("30 2 * * *", "Europe/Berlin", "2030-10-27T01:10", "10-28T01:30"),
        ("*/20 2 * * *", "Europe/Berlin", "2030-03-31", "03-31T01:00 04-01T00:00"),
        (
            "*/30 2 * * *",
            "Europe/Berlin",
            "2030-10-26T12:00",
            "10-27T00:00 10-27T00:30 10-28T01:00",
        ),
        ("@hourly", "america/new_york", "2030-03-10T05:30", "03-10T06:00 03-10T07:00 03-10T08:00"),
        ("15 2 * * *", "Australia/Lord_Howe", "2030-10-05", "10-05T15:30 10-06T15:15"),
    ],
)
def test_a_skipped_hour_fires_once_just_after_it_and_a_repeated_one_once(cron, zone, after, slots):
    expected = [at(f"2030-{x}") for x in slots.split()]
    assert list(islice(Cron(cron, zone).after(at(after)), len(expected))) == expected


def test_a_preview_explains_itself(client):
    query = {"cron": "0 3 * * 1-5", "timezone": "Asia/Tokyo", "after": START, "count": 2}
    preview = client.preview(query)
    assert preview.explanation == "At 03:00 on Monday through Friday (Asia/Tokyo)"
    assert preview.items == [at("2030-01-01T18:00"), at("2030-01-02T18:00")]


def test_a_bad_schedule_is_refused_when_it_is_saved(client):
    good = {"name": "n", "cron": "@nightly", "job": NOOP}
    bad = [
        ({"cron": "61 * * * *"}, "cron", "minute"),
        ({"cron": "0 0 30 2 *"}, "cron", "never"),
        ({"cron": "* * * * * *"}, "cron", "five"),
        ({"cron": "@nighty"}, "cron", "@nightly"),
        ({"timezone": "Berlin"}, "timezone", "Europe/Berlin"),
        ({"timezone": "../../etc/passwd"}, "timezone", "unknown"),
        ({"job": {"benchmarks": [{"name": "nop"}]}}, "job.benchmarks[0].name", "noop"),
    ]
    saved = client.add_schedule(good)
    for change, field, cause in bad:
        for save in (
            lambda x: client.add_schedule(good | x),
            lambda x: client.change_schedule(saved, x),
        ):
            with pytest.raises(InvalidInput, match=cause) as refusal:
                save(change)
            assert refusal.value.faults[0][0] == field
    assert client.schedules() == [saved] == [client.add_schedule(good)]
    with pytest.raises(Conflict):
        client.add_schedule(good | {"cron": "@daily"})


def test_each_slot_fires_once_in_two_services_across_a_clock_change(yard, database_url, site):
    start = at("2030-10-26")
    schedule = nightly(yard, now=start, cron="30 2 * * *", timezone="Europe/Berlin")
    with closing(Store(database_url)) as store, ThreadPoolExecutor(4) as pool:
        services = [yard, Yard(store, site)] * 2
        for hours in (0, 1, 1, 24.6, 25, 25.6, 26, 50):
            now = start + timedelta(hours=hours)
            list(pool.map(lambda x, now=now: x.schedules.fire(now), services))
            if yard.store.queue.demands():
                finish(yard)
    assert states(yard, schedule) == ["ran"] * 3
    assert [x.schedule for x in yard.jobs(10).items] == [schedule.id] * 3


def test_after_downtime_only_the_latest_slot_runs_and_none_is_stacked(yard):
    schedule = nightly(yard)
    yard.schedules.fire(START + timedelta(days=2.5))
    assert states(yard, schedule) == ["missed", "missed", "running"]
    yard.schedules.fire(START + timedelta(days=3.5))
    with pytest.raises(Conflict, match="job 1"):
        yard.schedules.run_now(schedule.id)
    finish(yard)
    yard.schedules.fire(START + timedelta(days=4.5))
    assert states(yard, schedule)[2:] == ["ran", "skipped", "running"]


def test_a_firing_whose_service_died_before_its_job_is_started_by_the_next(yard, store):
    schedule = nightly(yard)
    stored = store.schedules.get(schedule.id)
    store.schedules.fire(stored, [stored.next_at], stored.next_at + 86_400)
    yard.schedules.fire(START + timedelta(hours=3))
    assert (states(yard, schedule), len(yard.jobs(10).items)) == (["running"], 1)


def test_a_pause_misses_nothing_and_an_edit_keeps_a_due_slot(yard):
    schedule = nightly(yard)

    def change(days, **fields):
        return yard.schedules.change(schedule.id, ScheduleChange(**fields), START + timedelta(days))

    assert change(0, paused=True).next_firings == []
    yard.schedules.fire(START + timedelta(3.5))
    assert change(3.5, paused=False).next_firings[0] == at("2030-01-05T02:00")
    assert change(4.5, name="other").next_firings[0] == at("2030-01-05T02:00")
    assert change(4.5, timezone="Asia/Tokyo").next_firings[0] == at("2030-01-05T17:00")
    assert states(yard, schedule) == []


def test_a_budget_ends_a_sweep_and_the_next_starts_with_what_is_left(yard, store):
    job = fleets.noops(5).model_dump(exclude_unset=True)
    schedule, seeds = nightly(yard, job, budget_seconds=3600), []
    for day in range(3):
        yard.schedules.fire(START + timedelta(day + 0.5))
        store.queue.end_overspent()
        seeds += finish(yard, 2)
        with store.database.write() as connection:
            connection.execute(schema.jobs.update().values(deadline=schema.jobs.c.deadline - 3600))
        store.queue.end_overspent()
    assert seeds == [0, 1, 2, 3, 4, 0]
    last = yard.schedules.get(schedule.id).last_firing
    assert (last.state, last.counts.skipped, "budget" in last.reason) == ("partial", 3, True)


def test_each_firing_resolves_its_branch_and_survives_a_lost_repository(yard, client, tmp_path):
    repository = Repository(tmp_path / "code")
    repository.commit()
    repository.git("switch", "-c", "release")
    source = {"git": f"file://{repository.path}", "revision": "release"}
    schedule, commits = nightly(yard, NOOP | {"source": source}), []
    for day in range(3):
        commits.append(repository.commit())
        if day == 1:
            repository.path.rename(tmp_path / "away")
        yard.schedules.fire(START + timedelta(day + 0.5))
        (tmp_path / "away").rename(repository.path) if day == 1 else finish(yard)
    assert states(yard, schedule) == ["ran", "failed", "ran"]
    assert "repository" in client.firings(schedule)[1].reason
    assert [client.results(x)[0].revision.commit for x in (1, 3)] == commits[::2]


def test_plain_dsp_is_fixed_and_secrets_are_shown_to_nobody_but_kept(yard, client, http):
    job = NOOP | {
        "devices": ["dsp"],
        "env": {
            "API_TOKEN": "hunter2",
            "MODE": "fast",
            "DB": "pg://u:hunter2@h/",
            "U": "HTTPS://hunter2@h",
        },
    }
    schedule = client.add_schedule({"name": "n", "cron": "@nightly", "job": job})
    assert schedule.job["devices"] == [{"kind": "dsp", "engine": "model"}]
    assert "hunter2" not in http.get("/api/v1/schedules").text
    client.change_schedule(schedule, {"job": schedule.job | {"priority": 3}})
    started = client.run_schedule(schedule)
    assert (started.priority, yard.store.jobs.as_accepted(started.id)[0].env) == (3, job["env"])
    client.delete_schedule(schedule)
    assert (client.schedules(), client.job(started).id) == ([], started.id)
