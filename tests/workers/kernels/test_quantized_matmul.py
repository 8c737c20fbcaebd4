import numpy as np
import pytest

from benchyard.workers.kernels.quantized_matmul import product_work, validate, zero_offset
from tests.workers.kernels.places import checked_outputs, everywhere, holding

DEFAULTS = {"m": 4, "n": 4, "k": 256, "a_min": 0, "a_max": 255, "b_min": 0, "b_max": 255}


def product(device, implementation, a, a_range, b, b_range, transposed=(False, False)):
    a, b = (holding(device, matrix, np.uint8) for matrix in (a, b))
    offsets = zero_offset(*a_range), zero_offset(*b_range)
    work = product_work(device, implementation, a, b, offsets, *transposed)
    return checked_outputs(work, device)[0].tolist()


@everywhere
@pytest.mark.parametrize("transpose_b", [False, True])
def test_a_product_without_offsets(device, implementation, transpose_b):
    a, b = np.arange(1, 7).reshape(2, 3), np.arange(7, 19).reshape(3, 4)
    b = b.T if transpose_b else b
    answer = product(device, implementation, a, (0, 255), b, (0, 255), (False, transpose_b))
    assert answer == [[74, 80, 86, 92], [173, 188, 203, 218]]


@everywhere
def test_a_transposed_product_with_an_offset(device, implementation):
    a, b = np.arange(11, -1, -1).reshape(3, 4), [[1, 4], [2, 5], [3, 6]]
    answer = product(device, implementation, a, (-12, 243), b, (0, 255), (True, False))
    assert answer == [[-38, -83], [-44, -98], [-50, -113], [-56, -128]]


@everywhere
def test_an_offset_below_zero_is_not_clamped(device, implementation):
    assert product(device, implementation, [[11]], (-12, 243), [[0]], (1, 256)) == [[-1]]


@everywhere
@pytest.mark.parametrize(
    ("k", "a", "b", "low"), [(33025, 255, 255, 0), (65536, 0, 255, -128), (1, 255, 255, 46085)]
)
def test_the_largest_sums_neither_saturate_nor_overflow(device, implementation, k, a, b, low):
    span = low, low + 255
    validate(DEFAULTS | {"k": k, "a_min": low, "b_min": low, "a_max": span[1], "b_max": span[1]})
    answer = product(device, implementation, np.full((2, k), a), span, np.full((k, 3), b), span)
    assert answer == [[k * (a + low) * (b + low)] * 3] * 2


@pytest.mark.parametrize(
    ("low", "high", "offset"),
    [(0, 6, 0), (-1, 1, 128), (-6, 0, 255), (-2, -1, 510), (0.5, 255.5, -1), (-1e308, 1e308, 128)],
)
def test_the_offset_is_zero_quantised(low, high, offset):
    assert zero_offset(low, high) == offset


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"a_min": 255}, "a_min must be below a_max"),
        ({"b_max": -1}, "b_min must be below b_max"),
        ({"a_max": float("inf")}, "finite"),
        ({"b_min": float("nan")}, "finite"),
        ({"k": 33026}, "overflows int32"),
        ({"a_min": 1e6, "a_max": 1e6 + 1}, "overflows int32"),
        ({"m": 2**22}, "m x k"),
        ({"n": 2**22}, "k x n"),
        ({"m": 2**16, "n": 2**16}, "m x n"),
    ],
)
def test_refusals(params, message):
    with pytest.raises(ValueError, match=message):
        validate(DEFAULTS | params)
