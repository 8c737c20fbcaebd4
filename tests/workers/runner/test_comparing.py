import numpy as np
import pytest

from benchyard.workers.runner.comparing import WrongOutput, compare

ONES = np.ones(4, "f4")


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        (ONES * 1.001, ONES, r"differs in 4 of 4 elements: \[0\] is 1.001, expected 1.0"),
        (ONES * 0.999, ONES, "differs"),
        (ONES * np.nan, ONES, "is nan"),
        (ONES, ONES * np.nan, "expected nan"),
        (ONES, ONES * np.inf, "expected inf"),
        (-ONES * np.inf, ONES * np.inf, "is -inf"),
        (ONES[:, None], ONES, r"shape \(4, 1\), expected \(4,\)"),
        (ONES.astype("i4"), ONES, "dtype int32, expected float32"),
        (ONES.astype("f8"), ONES, "dtype float64, expected float32"),
        (np.array([2**62 + 1]), np.array([2**62]), "differs"),
        (np.array([0], "u1"), np.array([256]), "differs"),
        (None, ONES, "shape"),
        ((ONES,), (ONES, ONES), "1 items, expected 2"),
        ({"a": [1, 2.5]}, {"a": [1, 2.0]}, r"output\['a'\]\[1\] is 2.5, expected 2.0"),
        (10**20 + 1, 10**20, "expected"),
        (1.0, float("inf"), "expected inf"),
        ("a", "b", "expected 'b'"),
    ],
)
def test_what_is_wrong(actual, expected, message):
    with pytest.raises(WrongOutput, match=message):
        compare(actual, expected, None, None)


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        (ONES, np.full(4, 1 + 1e-6), 1e-6),
        (np.array([np.nan, np.inf, 1]), np.array([np.nan, np.inf, 1]), 0),
        (np.arange(3, dtype="u1"), np.arange(3), 0),
        (np.arange(3), [0, 1, 2], 0),
        (np.float32(0.1), 0.1, 1.49e-9),
        (np.empty(0), np.empty(0), 0),
        (0.1 + 0.2, 0.3, 5.55e-17),
        (None, None, 0),
    ],
)
def test_what_is_right_and_its_error(actual, expected, error):
    assert compare(actual, expected, None, None) == pytest.approx(error, rel=0.01, abs=0)


def test_mismatches_are_reported_by_index_across_chunks():
    expected = np.zeros((3, 100_000), "i4")
    actual = expected.copy()
    actual[1, 7] = actual[2, 99_999] = -1
    with pytest.raises(WrongOutput, match=r"2 of 300000 .*\[1, 7\] is -1.*\[2, 99999\] is -1"):
        compare(actual, expected, None, None)


def test_tolerances_can_be_given():
    assert compare(np.array([5]), np.array([4]), None, 1) == 1
    assert compare(ONES * 2, ONES, 0, lambda expected: expected) == 1
    with pytest.raises(WrongOutput):
        compare(ONES + 1e-6, ONES, 0, 0)
