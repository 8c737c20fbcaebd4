import numpy as np
import pytest

from benchyard.workers.kernels.async_add_sub import (
    async_add_sub,
    iterations_work,
    tolerance,
    validate,
)
from benchyard.workers.runner.checking import WrongOutput, verify
from tests.workers.kernels.places import checked_outputs, everywhere, on

# In fp16, 1 + 2^-11 is a tie that rounds down to even, and 1 + 3 x 2^-11 one that rounds up.
NEAR_C = np.array([[[1, 1, 2**-24], [2**-11, 3 * 2**-11, 2**-23], [1, 1, 0]]], np.float32)


@everywhere
def test_the_sum_is_rounded_to_fp16_first(device, implementation):
    [results] = checked_outputs(iterations_work(device, implementation, NEAR_C), device)
    assert results.tolist() == [[0, 2**-9, 3 * 2**-24]]


@everywhere
def test_every_iteration_is_exact_on_values_of_its_own(device, implementation):
    work = async_add_sub(device, implementation, rows=50, cols=70, iterations=10)
    assert verify(work, device) == 0
    assert len(np.unique(work.outputs[0], axis=0)) == 10


@on("native")
def test_a_device_that_skips_the_rounding_fails_the_check(device):
    work = iterations_work(device, "numpy", NEAR_C)
    a, b, c = NEAR_C[0]
    work.run = lambda: np.subtract(a + b, c, out=work.outputs[0][0])
    with pytest.raises(WrongOutput, match="2 of 3"):
        verify(work, device)


@on("model")
def test_every_iteration_binds_four_new_buffers(device, monkeypatch):
    work = async_add_sub(device, "numpy", iterations=3)
    wrapped, wrap = [], device.wrap
    monkeypatch.setattr(device, "wrap", lambda array: wrapped.append(array) or wrap(array))
    work.run()
    on_heap = {array.ctypes.data for array in wrapped if isinstance(array.base, np.ndarray)}
    assert len(on_heap) == 3 * 4


def test_the_tolerance_is_four_fp16_ulps():
    allowed = tolerance(np.array([1.0, -0.75, 2**-14, 2**-20, 0.0]))
    assert (allowed / 4).tolist() == [2**-10, 2**-11, 2**-24, 2**-24, 2**-24]


def test_too_many_elements_are_refused():
    with pytest.raises(ValueError, match="rows x cols"):
        validate({"rows": 2**16, "cols": 2**15})
