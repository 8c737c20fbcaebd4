import numpy as np
import pytest

from benchyard.stats.stopping import LOOKS, StoppingRule
from benchyard.stats.summary import summarize

RULE = StoppingRule(precision=0.01, max_seconds=10, timeout_seconds=300)


def run(rule, levels, seconds=0.01):
    rounds = []
    for level in levels:
        rounds.append([level])
        if reason := rule.reason_to_stop(rounds, [seconds] * len(rounds)):
            return reason, rounds
    raise AssertionError("it never stopped")


@pytest.mark.parametrize(
    ("rule", "levels", "seconds", "expected"),
    [
        (RULE, [1.0, 1.001] * 50, 0.01, ("precision", LOOKS[0])),
        (RULE, [1.0, 2.0] * 50, 0.01, ("max_rounds", LOOKS[-1])),
        (RULE, [1.0, 2.0] * 50, 1.1, ("max_seconds", 9)),
        (RULE, [1.0, 2.0] * 50, 20, ("max_seconds", 3)),
        (RULE, [1.0, 2.0] * 50, 200, ("max_seconds", 1)),
        (StoppingRule(0.01, 10, 300, rounds=80), [1.0] * 100, 1, ("rounds", 80)),
    ],
)
def test_it_says_why_it_stopped(rule, levels, seconds, expected):
    reason, rounds = run(rule, levels, seconds)
    assert (reason, len(rounds)) == expected


@pytest.mark.parametrize("noise", [0.005, 0.014, 0.02])
def test_the_interval_at_the_stop_covers_the_truth_95_times_in_100(noise):
    """With 95% at each look, the two larger noises give 90 and 89."""
    draws = np.exp(np.random.default_rng(0).normal(0, noise, (1500, LOOKS[-1]))).tolist()
    estimates = [summarize(run(RULE, levels)[1], RULE.confidence) for levels in draws]
    assert 0.945 < np.mean([x.low <= 1 <= x.high for x in estimates]) < 0.99
