import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchyard.stats.changes import Noise, analyse
from benchyard.stats.unpaired import judge
from tests.stats.test_changes import KINDS, VALUES, history

QUIET = Noise(100, 0.002)
NOISY = Noise(100, 0.03)


def judged(base, head, noise=QUIET, **options):
    options = {"cases": 1, "threshold": 0.02, "better": "lower"} | options
    return judge(base, head, noise, noise, **options)


@pytest.mark.parametrize(
    ("base", "head", "better", "verdict"),
    [
        (1, 1.05, "lower", "slower"),
        (1, 0.95, "lower", "faster"),
        (1, 1.05, "higher", "faster"),
        (1, 0.95, "higher", "slower"),
        (1, 1.01, "lower", "same"),
        (1, 1.018, "lower", "inconclusive"),
        (-1, -1.05, "lower", "faster"),
        (-1, -1.01, "lower", "same"),
    ],
)
def test_verdicts(base, head, better, verdict):
    judgement = judged(base, head, better=better)
    assert (judgement.verdict, judgement.ratio) == (verdict, head / base)
    assert judgement.low < judgement.ratio < judgement.high


def test_inconclusive_says_what_could_have_been_seen():
    judgement = judged(1, 1.05, NOISY)
    assert judgement.verdict == "inconclusive"
    assert "13.8%" in judgement.reason
    assert [judged(1, x, NOISY).verdict for x in (1.137, 1.14)] == ["inconclusive", "slower"]


def test_more_cases_need_more_and_a_median_of_history_less():
    assert judged(1, 1.28, NOISY).verdict == "slower"
    assert judged(1, 1.28, NOISY, cases=500).verdict == "inconclusive"
    assert judged(1, 1.28, NOISY, cases=500, base_points=20).verdict == "slower"


def test_one_side_lends_its_noise_to_the_other():
    options = {"cases": 1, "threshold": 0.02, "better": "lower"}
    for sides in ((NOISY, None), (None, NOISY)):
        assert judge(1, 1.1, *sides, **options) == judged(1, 1.1, NOISY)


@pytest.mark.parametrize(
    ("head", "verdict"),
    [(1, "inconclusive"), (1.7, "inconclusive"), (1.8, "slower"), (0.5, "faster")],
)
def test_without_noise_only_a_vast_change_has_a_verdict(head, verdict):
    judgement = judged(1, head, None)
    assert dataclasses.astuple(judgement)[:4] == (verdict, head, None, None)
    assert "too little history" in judgement.reason


def test_spikes_excuse_only_their_own_direction():
    noise = analyse(history(0, 200, "spikes")).noise
    assert judged(1, 1.3, noise, base_points=20).verdict == "inconclusive"
    assert judged(1, 0.8, noise, base_points=20).verdict == "faster"
    assert judged(1, 0.8, noise).verdict == "inconclusive"


def test_exact_counts_need_no_history():
    noise = analyse([1000], exact=True).noise
    assert dataclasses.astuple(judged(1000, 1030, noise))[:4] == ("slower", 1.03, 1.03, 1.03)
    assert judged(1000, 1000, noise).verdict == "same"


def test_zero_and_changes_of_sign():
    zeros = analyse([0] * 20).noise
    assert judged(0, 0, zeros).verdict == "same"
    assert (judged(0, 3, zeros).verdict, judged(0, 3, zeros).ratio) == ("slower", None)
    assert judged(3, 0).verdict == "faster"
    about_zero = analyse(np.random.default_rng(0).normal(0, 1, 100)).noise
    assert judged(0.001, -1, about_zero).verdict == "inconclusive"
    assert judged(0.001, 0.1, about_zero).verdict == "inconclusive"
    assert judged(0.001, 10, about_zero).verdict == "slower"


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_code_is_rarely_flagged_and_intervals_hold(kind):
    judgements = []
    for seed in range(100):
        values = history(seed, 400, kind)
        noise = analyse(values[:200]).noise
        pairs = zip(values[200:300], values[300:], strict=True)
        judgements += [judged(base, head, noise, cases=500) for base, head in pairs]
    # These are as many cases as twenty jobs have.
    assert sum(x.verdict in ("slower", "faster") for x in judgements) <= 1
    assert np.mean([x.low <= 1 <= x.high for x in judgements]) > 0.92


@settings(max_examples=200, derandomize=True, deadline=None)
@given(VALUES, VALUES, st.lists(VALUES, max_size=12))
def test_any_values_give_finite_numbers(base, head, past):
    judgement = judged(base, head, analyse(past).noise)
    json.dumps(dataclasses.asdict(judgement), allow_nan=False)
    assert judgement.low is None or judgement.low <= judgement.ratio <= judgement.high
    assert base != head or judgement.verdict in ("same", "inconclusive")
