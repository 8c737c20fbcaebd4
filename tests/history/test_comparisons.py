from concurrent.futures import ThreadPoolExecutor

import pytest

from benchyard.errors import InvalidInput, NotFound
from tests.history.nights import timed


def verdicts(comparison):
    return {x.benchmark: x.verdict for x in comparison.items}


def test_the_nights_noise_decides_and_not_the_runs_own_interval(nights, client):
    def night(calm, noisy):
        tight = {"time": {"unit": "s", "samples": [noisy * (1 + x / 1e5) for x in range(30)]}}
        return nights.add(timed("calm", calm), {"benchmark": "noisy", "metrics": tight})

    for _ in range(25):
        night(nights.noisy(1, 0.003), nights.noisy(1, 0.15))
    base, same, head = night(1, 1), night(1.001, 1), night(1.08, 1.08)
    assert verdicts(client.compare(base, head)) == {"calm": "slower", "noisy": "inconclusive"}
    assert verdicts(client.compare(base, same))["calm"] == "same"
    assert verdicts(client.compare(head, base))["calm"] == "faster"
    assert client.compare(base, head, threshold=0.1).verdict == "same"
    assert client.compare(base, head).geomeans[0].ratio == pytest.approx(1.08)


def test_without_a_history_a_small_change_is_not_called(nights, client):
    comparison = client.compare(nights.steady(1, a=1, b=1), nights.steady(1, a=1.1, b=3))
    assert verdicts(comparison) == {"a": "inconclusive", "b": "slower"}
    assert all("history" in x.reason and x.low is None for x in comparison.items)


def test_units_are_converted_or_refused_by_name_and_nothing_is_dropped(nights, client):
    def case(name, metric, unit, value):
        return {"benchmark": name, "metrics": {metric: {"unit": unit, "samples": [value]}}}

    base = nights.add(
        *(case("unit", "time", "ns", 990), case("rate", "r", "ops/s", 10)),
        *(case("kind", "size", "B", 1), timed("gone", 1), timed("broke", 1)),
    )
    head = nights.add(
        *(case("unit", "time", "us", 1.1), case("rate", "r", "kops/s", 1)),
        *(case("kind", "size", "count", 1), timed("new", 1)),
        {"benchmark": "broke", "status": "failed", "error": "segfault"},
    )
    items = {x.benchmark: x for x in client.compare(base, head).items}
    assert items["unit"].ratio == pytest.approx(1100 / 990)
    assert (items["rate"].verdict, items["rate"].unit) == ("faster", "ops/s")
    assert items["kind"].verdict == "inconclusive"
    assert "'B'" in items["kind"].reason
    assert [items[x].verdict for x in ("gone", "new", "broke")] == ["removed", "added", "failed"]
    with pytest.raises(InvalidInput, match="did you mean 'time'"):
        client.compare(base, head, metric="tme")
    with pytest.raises(NotFound):
        client.compare(base, 99)


def test_packets_hide_no_other_metric_of_a_case_without_a_time(nights, client):
    def night(latency):
        metrics = {"latency": ("s", latency), "packets": ("", 7)}
        metrics = {x: {"unit": unit, "samples": [y]} for x, (unit, y) in metrics.items()}
        return nights.add({"benchmark": "a", "metrics": metrics})

    (item,) = client.compare(night(1), night(3)).items
    assert (item.metric, item.verdict) == ("latency", "slower")


def test_a_job_is_compared_with_the_level_before_it(nights, client):
    nights.steady(15, 0.003, a=5)
    early = nights.steady(15, 0.003, a=1)
    step = nights.steady(1, 0.003, a=1.2)
    nights.steady(12, 0.003, a=1.2)
    request = nights.add(timed("a", 1.32), timed("new", 1), revision={"branch": "pr"})
    assert [client.compare(None, x).verdict for x in (early, step)] == ["same", "slower"]
    slower, added = client.compare(None, request).items
    assert (slower.ratio, added.verdict) == (pytest.approx(1.1, rel=0.01), "added")


def test_implementations_are_compared_within_a_job(nights, client):
    job = nights.add(
        *(timed(x, y, implementation=z) for x in "ab" for y, z in ((4, "ref"), (1, "fast")))
    )
    comparison = client.compare(None, job, base_implementation="ref")
    assert [(x.implementation, x.against, x.ratio) for x in comparison.items] == [
        ("fast", "ref", 0.25)
    ] * 2


def test_offloading_wins_only_once_transfers_and_calls_are_paid_for(nights, client):
    def offloaded(n):
        parts = {"time": n / 10, "upload": n / 10, "download": n / 20, "rpc": 750}
        metrics = {x: {"unit": "us", "samples": [y]} for x, y in parts.items()}
        return {"benchmark": "a", "params": {"n": n, "mode": "x"}, "metrics": metrics}

    sizes = (10, 100, 800, 1250, 10_000)
    host = nights.add(*(timed("a", n / 1e6, params={"n": n, "mode": "x"}) for n in sizes))
    dsp = nights.add(
        *map(offloaded, sizes), device={"kind": "dsp", "class": "d", "simulated": True}
    )
    assert set(verdicts(client.compare(host, dsp)).values()) <= {"added", "removed"}
    comparison = client.compare(host, dsp, base_device="cpu", head_device="dsp")
    assert {x.against_device.kind for x in comparison.items} == {"cpu"}
    (x,) = comparison.break_even
    assert (x.axis, x.loses_at, x.wins_at, x.simulated) == ("n", 800, 1250, True)
    assert (x.size, x.params) == (pytest.approx(1000, rel=0.01), {"mode": "x"})
    with pytest.raises(InvalidInput, match="head_device"):
        client.compare(host, dsp, base_device="cpu", head_device="gpu")


def test_large_jobs_are_compared_by_several_readers_at_once(nights, client):
    base, head = (nights.add(*(timed(f"c{x}", y) for x in range(5200))) for y in (1, 2))
    with ThreadPoolExecutor(4) as pool:
        comparisons = list(pool.map(lambda _: client.compare(base, head), range(4)))
    assert [(len(x.items), x.verdict) for x in comparisons] == [(5200, "slower")] * 4
