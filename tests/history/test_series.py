from dataclasses import replace
from datetime import timedelta

import pytest

from benchyard.errors import Conflict, InvalidInput
from benchyard.models import JobRequest
from tests import fleets
from tests.history.nights import BOX, START, commit, timed
from tests.repository import Repository


def measure(yard, seconds=1.0, device=None, environment=None, **job):
    """A job of one case, answered without running it."""
    submitted = yard.submit(JobRequest.read({"benchmarks": [{"name": "noop"}], **job}))
    lease = yard.store.queue.lease(submitted.id, device or yard.store.node.devices[0], "test")
    outcomes = [fleets.outcome(x, seconds, environment=environment or {}) for x in lease.trials]
    yard.store.queue.record(lease, outcomes, release=True)


def test_order_follows_commit_times_and_then_measuring_times(nights, client):
    for night in (2, 0, 1, 0):
        nights.add(timed("a", 1 + night + nights.noisy(0.001)), night=night)
    assert [round(x) for x in nights.values("a")] == [1, 1, 2, 3]
    late = [timed("b", x, measured_at=START + timedelta(x)) for x in (3, 1, 2)]
    client.upload({"device": BOX, "results": late})
    assert nights.values("b") == [1, 2, 3]


def test_order_follows_git_even_where_commit_times_go_backwards(
    yard, nights, tmp_path, monkeypatch
):
    repository, commits = Repository(tmp_path / "code"), []
    for day in (5, 5, 2, 9):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-01-0{day}T00:00:00Z")
        commits.append(repository.commit())
    for index in (3, 1, 2, 0):
        measure(yard, index + 1.0, source={"git": str(repository.path), "revision": commits[index]})
    assert nights.values("noop") == [1, 2, 3, 4]
    # The project now knows its repository, which orders uploads too.
    for index in (2, 0, 3, 1):
        nights.add(timed("a", index + 1), revision={"commit": commits[index][:9]})
    assert nights.values("a") == [1, 2, 3, 4]


def test_naming_the_repository_puts_earlier_uploads_in_order(nights, client, tmp_path):
    repository = Repository(tmp_path / "code")
    commits = [repository.commit() for _ in range(3)]
    for index in (2, 0, 1):
        nights.add(timed("a", index + 1), revision={"commit": commits[index]})
    assert nights.values("a") == [3, 1, 2]
    project = client.change_project("default", {"repository": str(repository.path)})
    assert (project.default_branch, nights.values("a")) == ("main", [1, 2, 3])
    with pytest.raises(InvalidInput, match="repository"):
        client.change_project("default", {"repository": str(tmp_path / "none")})


def test_only_the_default_branchs_own_commits_enter_its_history(yard, nights, tmp_path):
    repository = Repository(tmp_path / "code")
    source = {"git": str(repository.path)}
    repository.commit()
    measure(yard, 1.0, source=source)
    repository.git("switch", "-c", "feature")
    aside = repository.commit({"a": "b"})
    measure(yard, 2.0, source=source)
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "-m", "Merge", "feature")
    measure(yard, 3.0, source=source | {"revision": aside})
    measure(yard, 4.0, source=source, baseline="main~1")
    repository.write({"a": "uncommitted"})
    measure(yard, 5.0, source={"folder": str(repository.path)})
    assert (nights.values("noop"), nights.values("noop", "main")) == ([1], [1])
    assert (nights.series("noop").branches, nights.values("noop", "feature")) == (["feature"], [2])

    for value, revision in enumerate([None, {"commit": aside}, {"dirty": True}, {"branch": "pr"}]):
        nights.add(timed("a", value + 1), revision=revision)
    assert nights.values("a") == [1]


def test_another_default_branch_can_be_chosen_and_unchosen(nights, client):
    nights.add(timed("a", 1))
    nights.add(timed("a", 2), revision={"branch": "develop"})
    client.change_project("default", {"default_branch": "develop"})
    assert (nights.values("a"), nights.values("a", "main")) == ([2], [1])
    client.change_project("default", {"default_branch": None})
    assert (nights.values("a"), nights.values("a", "develop")) == ([1], [2])


def test_an_upgrade_or_a_setting_is_marked_and_the_cache_mode_has_its_own_series(yard, client):
    old = {"os": "12", "libraries": {"numpy": "2.0"}}
    new = {"os": "13", "libraries": {"numpy": "2.1", "of_a_neighbour": "1"}}
    for environment in (old, old, new):
        measure(yard, environment=environment)
    measure(yard, environment=new, measure={"samples": 3})
    measure(yard, environment=new, measure={"cache": "cold"})
    warm, cold = client.series()
    assert [x.environment for x in client.history(warm)] == [
        None,
        None,
        {"libraries.numpy": ("2.0", "2.1"), "os": ("12", "13")},
        {"measure.samples": (None, 3)},
    ]
    assert (cold.cache, len(client.history(cold))) == ("cold", 1)


def test_a_series_keeps_to_its_device_and_a_switch_is_marked(yard, store, client):
    twin = replace(fleets.LAPTOP, devices=[fleets.CPU])
    first, (second,) = store.node.devices[0], store.devices.register("k", "other", twin, True)[1]
    measure(yard, device=second)
    job = yard.submit(JobRequest.read({"benchmarks": [{"name": "noop"}]}))
    assert [x.device for x in store.queue.lease_each(job.id, [first, second], "test")] == [second]
    yard.cancel(job.id)
    measure(yard, device=first)
    (series,) = client.series()
    switch = {"device": (f"{second.id} on other", f"{first.id} on laptop")}
    assert [x.environment for x in client.history(series)] == [None, switch]


def test_a_rename_carries_every_metric_on_and_can_be_undone(nights, client):
    def add(name, value):
        metrics = {x: {"unit": y, "samples": [value]} for x, y in (("time", "s"), ("heap", "B"))}
        return nights.add({"benchmark": name, "metrics": metrics})

    before, _ = add("old", 1), add("new", 2)
    edit = client.rename(nights.series("old"), {"benchmark": "new", "reason": "tidied"})
    after, _ = add("new", 3), add("old", 4)
    assert nights.values("new") == nights.values("old") == [1, 2, 3, 4]
    assert len(client.history(nights.series("new", "heap"))) == 4
    assert {x.benchmark for x in client.series()} == {"new"}
    assert [x.ratio for x in client.compare(before, after).items] == [3]
    with pytest.raises(Conflict):
        client.rename(nights.series("new"), {"benchmark": "old", "reason": "back"})
    assert client.undo(edit).undone_at
    assert (nights.values("old"), nights.values("new")) == ([1, 4], [2, 3])
    assert [(x.kind, x.reason) for x in client.edits()] == [("rename", "tidied")]


def test_a_join_heals_a_new_parameter_and_shows_the_step_across_it(nights, client):
    nights.steady(12, a=1)
    for _ in range(6):
        nights.add(timed("b", nights.noisy(1.3), params={"n": 8}))
    assert client.changes(nights.series("b")) == []
    edit = client.join(nights.series("a"), nights.series("b"), "gained a parameter")
    assert [x.revision.commit for x in client.changes(nights.series("b"))] == [commit(12)]
    client.undo(edit)
    assert client.changes(nights.series("b")) == []


def test_unlike_series_cannot_be_joined(nights, client):
    nights.add(timed("a", 1), {"benchmark": "b", "metrics": {"m": {"unit": "B", "samples": [1]}}})
    nights.add(timed("c", 1), device={"kind": "dsp", "class": "x", "simulated": True})
    for other, cause in ((nights.series("b", "m"), "metric"), (nights.series("c"), "simulated")):
        with pytest.raises(InvalidInput, match=cause):
            client.join(nights.series("a"), other, "why not")


def test_an_excluded_result_leaves_the_history_and_its_alert(nights, client, http):
    nights.steady(15, a=1)
    (bad,) = client.results(nights.steady(1, a=2))
    assert nights.alert().state == "provisional"
    edit = client.exclude(bad, "a backup was running")
    assert (len(nights.values("a")), nights.alert().state) == (15, "dismissed")
    listed = http.get(f"/api/v1/series/{nights.series('a').id}/history?excluded=true").json()
    assert listed["items"][-1]["excluded"] == "a backup was running"
    client.undo(edit)
    assert (len(nights.values("a")), nights.alert().state) == (16, "provisional")


def test_series_are_found_by_words_and_histories_are_paged(nights, client, http):
    nights.add(timed("Sort%", 1, params={"n": 8}), timed("sorted", 1, params={"n": 9}))
    for words, count in (("SORT", 2), ("sort n=8", 1), ("%", 1), ("box none", 0)):
        assert len(client.series({"search": words})) == count
    nights.steady(5, a=1)
    path = f"/api/v1/series/{nights.series('a').id}/history?limit=3"
    first = http.get(path).json()
    second = http.get(f"{path}&cursor={first['next']}").json()
    assert [x["value"] for x in first["items"] + second["items"]] == nights.values("a")
    assert second["next"] is None


def test_uploads_fetch_a_remote_repository_which_orders_them_and_knows_pull_requests(
    nights, client, tmp_path
):
    repository = Repository(tmp_path / "code")
    repository.commit()
    client.change_project("default", {"repository": f"file://{repository.path}"})
    commits = [repository.commit() for _ in range(4)]
    repository.git("switch", "-c", "pr")
    aside = repository.commit()
    repository.git("switch", "main")
    for index, branch in ((2, "main"), (0, None), (3, "origin/main"), (1, "(detached head)")):
        nights.add(timed("a", index + 1), revision={"commit": commits[index], "branch": branch})
    for branch in ("main", None, "(detached head)"):
        nights.add(timed("a", 9), revision={"commit": aside, "branch": branch})
    assert nights.values("a") == [1, 2, 3, 4]
