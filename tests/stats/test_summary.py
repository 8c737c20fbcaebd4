import math

import numpy as np
import pytest
from scipy.stats import mstats, t

from benchyard.stats.summary import Estimate, summarize, trimmed_mean


def test_one_round_has_no_interval_however_many_samples_it_has():
    assert summarize([[1.0, 2.0, 9.0] * 100], 0.95) == Estimate(2.0, None, None)
    assert Estimate(2.0).precision == math.inf


def test_more_samples_in_a_round_do_not_narrow_the_interval():
    levels = [1.0, 1.1, 0.9, 1.05]
    assert summarize([[x] * 500 for x in levels], 0.95) == summarize([[x] for x in levels], 0.95)


def test_one_wild_round_moves_nothing():
    calm = [[1.0], [1.01], [0.99], [1.0], [1.02], [1.03]]
    assert summarize([*calm[:-1], [50.0]], 0.95) == summarize(calm, 0.95)


def test_a_constant_metric_is_exact_and_zeros_are_allowed():
    assert summarize([[0.1]] * 6, 0.95) == Estimate(0.1, 0.1, 0.1)
    assert summarize([[0.0], [1.0], [2.0]], 0.95).value == 1.0


def test_without_trimming_it_is_students_interval():
    values = [1.0, 2.0, 4.0, 8.0]
    centre, reach = trimmed_mean(values, 0.95)
    expected = t.interval(0.95, 3, np.mean(values), np.std(values, ddof=1) / 2)
    assert (centre - reach, centre + reach) == pytest.approx(expected)


def test_it_agrees_with_scipys_trimmed_interval_on_many_rounds():
    values = np.random.default_rng(0).standard_t(3, 200)
    centre, reach = trimmed_mean(values.tolist(), 0.95)
    assert (centre - reach, centre + reach) == pytest.approx(
        mstats.trimmed_mean_ci(values), abs=0.005
    )
