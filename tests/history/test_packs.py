"""A history is the same whether it is read from its pack or row by row."""

import pytest

from benchyard.models import Page, Point
from benchyard.orchestrator.store.schema import measurements, packs
from tests.history.nights import BOX, START, commit, timed


@pytest.fixture
def packed(nights, yard):
    """Three jobs of ten points, the second on a branch. Gives them."""
    jobs = [
        nights.client.upload(
            {"device": BOX, "results": [_point(x, branch) for x in range(first, first + 10)]}
        )
        for first, branch in ((0, "main"), (10, "next"), (20, "main"))
    ]
    yard.analyst.catch_up()
    return jobs


def _point(night, branch):
    point = timed("a", night + 1, revision={"commit": commit(night), "branch": branch})
    point["metrics"]["time"]["samples"] += [night + 0.9, night + 1.1] * (night % 2)
    return point | {"measured_at": START.replace(minute=night)}


def _run(store, statement):
    with store.database.write() as connection:
        return connection.execute(statement).rowcount


def test_old_points_come_from_the_pack_and_new_ones_from_their_rows(packed, nights, store):
    series = nights.series("a")
    from_pack = [nights.client.history(series, x) for x in ("main", "next")]
    assert _run(store, packs.delete()) == 1
    assert [nights.client.history(series, x) for x in ("main", "next")] == from_pack
    assert [(x.value, x.low is None) for x in from_pack[1][:2]] == [(11, True), (12, False)]


def test_a_history_is_spelt_as_its_model_would_spell_it(packed, nights, http):
    nights.add(timed("a", 1), environment={"driver": "580"})
    nights.add(timed("a", 1), revision=None)
    answer = http.get(f"/api/v1/series/{nights.series('a').id}/history").text
    assert Page[Point].model_validate_json(answer).model_dump_json() == answer


def test_rows_that_are_packed_are_not_read_again(packed, nights, store):
    nights.add(timed("a", 99), night=99)
    _run(store, measurements.update().values(value=0))
    assert nights.values("a") == [*range(1, 11), *range(21, 31), 0]


def test_a_deleted_job_leaves_the_history(packed, nights):
    nights.client.delete_job(packed[0])
    assert nights.values("a") == list(range(21, 31))


def test_a_result_that_is_committed_after_later_ones_were_packed_is_seen(
    packed, nights, store, yard
):
    own = measurements.c.result_id == 3
    with store.database.read() as connection:
        late = connection.execute(measurements.select().where(own)).one()
    _run(store, measurements.delete().where(own))
    store.projects.reorder("default")
    yard.analyst.catch_up()
    assert nights.values("a")[:3] == [1, 2, 4]
    _run(store, measurements.insert().values(late._asdict()))
    assert nights.values("a")[:3] == [1, 2, 3]


def test_another_default_branch_moves_packed_points(packed, nights):
    nights.client.change_project("default", {"default_branch": "next"})
    assert nights.values("a") == list(range(11, 21))


def test_what_was_read_before_such_a_move_is_not_packed(packed, nights, store, yard, monkeypatch):
    def move_and_save(*arguments, save=store.analyses.save):
        store.projects.set_default_names("default", ["next"])
        save(*arguments)

    _run(store, packs.delete())
    store.projects.reorder("default")
    monkeypatch.setattr(store.analyses, "save", move_and_save)
    yard.analyst.catch_up()
    assert nights.values("a") == list(range(11, 21))
