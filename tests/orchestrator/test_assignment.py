from collections import Counter
from dataclasses import replace

import pytest

from benchyard.orchestrator.assignment import Usage, assign, lease_size
from benchyard.orchestrator.fleet import Demand, FleetDevice
from tests.fleets import CPU, DSP, H100

ON_CPU, ON_DSP, ON_GPU = 1, 2, 3


def demand(job, class_id=ON_CPU, project="default", priority=0, trials=1000, **more):
    return Demand(job, class_id, project, priority, trials, **more)


def assigned(demands, cpu="idle", dsp="idle", gpu="idle"):
    devices = [
        FleetDevice(number, 1, number, spec, state)
        for number, spec, state in ((ON_CPU, CPU, cpu), (ON_DSP, DSP, dsp), (ON_GPU, H100, gpu))
    ]
    return [(x.job_id, y.id) for x, y in assign([demand(*x) for x in demands], devices, {}, {})]


def machines(count):
    """One CPU each, on the same core numbers."""
    specs = [replace(CPU, labels={"rack": str(number % 2)}) for number in range(count)]
    return [FleetDevice(number, number, ON_CPU, spec) for number, spec in enumerate(specs)]


def shares(demands, count, held=None, used=None):
    return Counter(x.job_id for x, _ in assign(demands, machines(count), held or {}, used or {}))


def test_devices_on_separate_cores_run_together():
    assert assigned([(1, ON_DSP), (2, ON_GPU), (3, ON_GPU)]) == [(1, ON_DSP), (2, ON_GPU)]


def test_devices_that_share_cores_go_by_urgency():
    assert assigned([(2, ON_DSP), (1, ON_CPU)]) == [(2, ON_DSP)]


def test_an_urgent_job_that_waits_for_cores_is_not_starved():
    assert assigned([(1, ON_CPU), (2, ON_GPU)], dsp="busy") == []


def test_a_drained_or_absent_device_holds_nobody_up():
    for state in ("drained", "quarantined", "away"):
        assert assigned([(1, ON_CPU), (2, ON_DSP)], cpu=state) == [(2, ON_DSP)]
    assert assigned([(2, ON_DSP)], cpu="draining") == []


def test_projects_get_equal_shares_however_many_jobs_they_have():
    many = [demand(job, project="greedy") for job in (1, 2, 3)]
    assert shares([*many, demand(4, project="modest")], 6) == {1: 3, 4: 3}
    held = {("greedy", ON_CPU): 4}
    assert shares([*many, demand(4, project="modest")], 6, held) == {1: 1, 4: 5}


def test_what_one_project_cannot_use_goes_to_the_others():
    demands = [demand(1, project="a", trials=1), demand(2, project="b"), demand(3, project="a")]
    assert shares(demands[:2], 6) == {1: 1, 2: 5}
    assert shares(demands, 6) == {1: 1, 2: 3, 3: 2}


def test_a_lone_device_goes_by_priority_and_then_to_whoever_had_least():
    demands, used = [demand(1, project="a"), demand(2, project="b")], {"a": 30, "b": 5}
    assert shares(demands, 1, used=used) == {2: 1}
    assert shares([*demands, demand(3, project="a", priority=1)], 1, used=used) == {3: 1}


def test_usage_halves_in_a_minute_and_is_then_forgotten():
    usage = Usage()
    usage.pass_time(10, {"a": 3})
    usage.pass_time(60, {"b": 1})
    assert usage.seconds == pytest.approx({"a": 15, "b": 60})
    usage.pass_time(3600, {})
    assert usage.seconds == {}


def test_labels_and_the_usual_device_choose_among_twins():
    def chosen(**more):
        return [x.id for _, x in assign([demand(1, **more)], machines(4), {}, {})]

    assert chosen(any_of=[{"rack": "1"}]) == [1, 3]
    assert chosen(trials=1, usual_devices={2}) == [2]


def test_a_job_is_spread_over_the_devices_that_could_run_it():
    def size(count, *others, **more):
        own = demand(1, trials=10, **more)
        return lease_size(own, [own, *others], machines(count))

    assert size(4) == size(4, demand(2)) == size(4, demand(2, project="b", priority=-1)) == 3
    assert size(4, any_of=[{"rack": "1"}]) == size(4, demand(2, project="b")) == 5
    assert size(4, demand(1, ON_DSP)) == 2
    assert size(1) is None
