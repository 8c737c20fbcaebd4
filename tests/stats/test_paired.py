import numpy as np
import pytest

from benchyard.stats.paired import LOOKS, PairedRule, judge_counts

RULE = PairedRule(threshold=0.02, cases=20)


def judged(base, head, rule=RULE):
    return next(filter(None, (rule.judge(base[:n], head[:n], n == LOOKS[-1]) for n in LOOKS)))


def simulated(draw, ratio, noise):
    """Both sides follow the machine's slow swings, and each has heavy-tailed noise of its own."""
    machine = np.exp(draw.normal(0, 0.2, (LOOKS[-1], 1)))
    base, head = (machine * np.exp(noise * draw.standard_t(3, machine.shape)) for _ in range(2))
    return judged(base.tolist(), (head * ratio).tolist())


@pytest.mark.parametrize("noise", [0.01, 0.03])
def test_under_one_same_code_job_in_a_hundred_is_flagged(noise):
    draw = np.random.default_rng(0)
    cases = [simulated(draw, 1, noise).verdict for _ in range(4000)]
    assert (cases.count("slower") + cases.count("faster")) / len(cases) * RULE.cases <= 0.01


@pytest.mark.parametrize(
    ("ratio", "verdict"), [(1.03, "slower"), (1 / 1.03, "faster"), (1, "same")]
)
def test_three_percent_is_seen_and_the_interval_covers_it(ratio, verdict):
    draw = np.random.default_rng(1)
    judgements = [simulated(draw, ratio, 0.012) for _ in range(1000)]
    assert np.mean([x.verdict == verdict for x in judgements]) > 0.95
    assert 0.935 < np.mean([x.low <= ratio <= x.high for x in judgements]) < 0.985
    assert np.mean([x.pairs for x in judgements]) < LOOKS[-1] * 0.6


def test_a_sure_change_below_the_threshold_is_the_same():
    assert simulated(np.random.default_rng(0), 1.01, 0.0005).verdict == "same"


def test_what_noise_hides_is_inconclusive_and_says_what_could_have_been_seen():
    judgement = simulated(np.random.default_rng(0), 1.03, 0.2)
    assert (judgement.verdict, judgement.pairs) == ("inconclusive", LOOKS[-1])
    assert "only a change of about" in judgement.reason


def test_a_large_change_in_too_few_pairs_is_not_called_unseen():
    judgement = RULE.judge([[1.0]] * 5, [[3.0], [4.0], [4.5], [5.5], [7.0]], last=True)
    assert (judgement.verdict, judgement.low > 2) == ("inconclusive", True)
    assert "seems to have moved, but 5 pairs" in judgement.reason


def test_a_slowdown_of_one_call_in_ten_is_caught_even_where_the_others_got_faster():
    steady = [[1.0] * 10] * LOOKS[-1]
    for others in (1.0, 0.9):
        assert judged(steady, [[others] * 9 + [3.0]] * LOOKS[-1]).verdict == "slower"


def test_it_looks_only_at_its_looks():
    base, head = [[1.0]] * 9, [[2.0]] * 9
    assert RULE.judge(base, head, last=False) is None
    assert PairedRule(0.02, 1, fixed=True).judge(base[:8], head[:8], last=False) is None
    assert RULE.judge(base, head, last=True).verdict == "slower"


@pytest.mark.parametrize(
    ("head", "threshold", "verdict"),
    [
        ([10**12], 0, "same"),
        ([10**12 + 1], 0, "slower"),
        ([10**12 - 1], 0, "faster"),
        ([1.01e12], 0.01, "same"),
        ([1.011e12], 0.01, "slower"),
        ([10**12, 10**12 + 1], 0, "inconclusive"),
    ],
)
def test_counts_need_no_test(head, threshold, verdict):
    assert judge_counts([10**12] * len(head), head, threshold).verdict == verdict
