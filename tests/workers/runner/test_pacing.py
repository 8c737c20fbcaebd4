"""Calibration and warm-up, against a fake clock."""

import random

import pytest

from benchyard.workers.runner.pacing import (
    calibrate,
    learn_pace,
    sample_count,
    sample_seconds,
    warm_up,
)


class Workload:
    def __init__(self, cost, overhead=0.0):
        self.cost, self.overhead, self.now, self.calls = cost, overhead, 0.0, 0

    def clock(self):
        return self.now

    def sample(self, calls):
        spent = calls * self.cost(self.now) + self.overhead
        self.now += spent
        self.calls += calls
        return spent / calls

    def learn(self):
        return learn_pace(self.sample, sample_seconds(self.overhead), (0.25, 2.5), clock=self.clock)


@pytest.mark.parametrize("overhead", [5e-8, 5e-5])
@pytest.mark.parametrize("cost", [2e-9, 1e-6, 1e-3])
def test_the_timers_cost_vanishes(cost, overhead):
    workload = Workload(lambda _: cost, overhead)
    assert workload.sample(workload.learn().calls_per_sample) == pytest.approx(cost, rel=0.02)


def test_a_clock_that_has_not_ticked_yet_is_waited_for():
    calls, each = calibrate(lambda calls: (calls * 1e-8 // 1e-5) * 1e-5 / calls, 2.5e-4)
    assert calls > 10_000
    assert each == pytest.approx(1e-8, rel=0.05)


@pytest.mark.parametrize(
    "cost",
    [
        lambda now: 1.28e-5 if now < 0.2 else 1e-5,
        lambda now: 1e-5 * (1 + max(0.2 - now, 0) * 5),
        lambda now: 1e-5 * (1 + max(0.9 - now, 0)),
    ],
    ids=["step at 200 ms", "ramp to 200 ms", "ramp to 900 ms"],
)
def test_later_rounds_warm_up_to_the_steady_time(cost):
    pace = Workload(cost).learn()
    later_round = Workload(cost)
    warm_up(later_round.sample, pace, later_round.clock)
    assert pace.steady
    assert later_round.sample(pace.calls_per_sample) == pytest.approx(1e-5, rel=0.005)


def test_a_steady_case_warms_up_briefly_and_noise_is_not_drift():
    assert Workload(lambda _: 1e-5).learn().warmup_seconds < 0.05
    noise = random.Random(0)
    assert all(Workload(lambda _: noise.uniform(1e-3, 3e-3)).learn().steady for _ in range(20))


def test_a_case_that_keeps_slowing_is_flagged():
    assert not Workload(lambda now: 1e-5 * (1 + now)).learn().steady


def test_a_long_call_is_not_repeated_needlessly():
    workload = Workload(lambda _: 5.0)
    pace = workload.learn()
    assert (workload.calls, pace.calls_per_sample, sample_count(pace, 0.025, 1)) == (1, 1, 1)
