"""Users' own Numba functions through `device.compile`."""

import numba
import numpy as np
import pytest

from benchyard.workers.devices.compilation import CompileError
from benchyard.workers.devices.dsp.device import DspError
from tests.workers.kernels.places import holding, on

OFFSETS = np.array([5, 7, 9], np.int32)


@numba.njit
def scale(value, factor):
    return value * factor


@numba.njit(parallel=True)
def transform(source, factor, is_negated, output):
    for y in numba.prange(source.shape[0]):
        row = source[y]
        for x in range(len(row)):
            value = scale(row[x], factor) + OFFSETS[y]
            output[y, x] = -value if is_negated else value


@numba.njit("void(uint8, int32[::1])")
def divide_hundred(divisor, output):
    output[0] = 100 // divisor + 1000 * (divisor / 8 * 0.5 == 2.75)


@numba.njit
def allocate_and_sum(output):
    output[0] = np.ones(len(output)).sum()


LARGE_TABLE = np.ones(2**18, np.int32)


@numba.njit
def read_large_table(output):
    output[0] = LARGE_TABLE[len(output)]


def run_kernel(device, kernel, *arguments):
    device.upload(*(argument for argument in arguments if hasattr(argument, "array")))
    device.wait(device.submit(kernel, *arguments))
    device.download(arguments[-1])
    return arguments[-1].array.tolist()


@on("hexagon")
def test_views_numbers_globals_and_calls_give_the_hosts_result(device):
    strided = holding(device, np.arange(24).reshape(3, 8), np.int32).array[:, ::-2]
    output = device.allocate((3, 4), np.int64)
    result = run_kernel(
        device, device.compile(transform), device.wrap(strided), 2**33, True, output
    )
    assert result == (-(strided.astype(np.int64) * 2**33 + OFFSETS[:, None])).tolist()


@pytest.mark.parametrize("device", ["native", "model", "hexagon"], indirect=True)
def test_a_declared_signature_converts_numbers_and_an_exception_fails_the_call(device):
    kernel, output = device.compile(divide_hundred), device.allocate(1, np.int32)
    assert run_kernel(device, kernel, 300, output) == [1002]
    with pytest.raises((DspError, ZeroDivisionError)):
        run_kernel(device, kernel, 0, output)
    assert run_kernel(device, kernel, 10, output) == [10]


@on("hexagon")
@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (allocate_and_sum, "needs Numba's runtime"),
        (read_large_table, "refers to the host's memory"),
    ],
)
def test_a_function_that_depends_on_the_host_is_refused_with_the_remedy(device, function, cause):
    with pytest.raises(CompileError, match=f"{function.__name__} {cause}.*as a buffer"):
        device.compile(function).bind(device.allocate(4, np.float64))


@on("hexagon")
@pytest.mark.parametrize("argument", ["text", np.ones(3), 2**64])
def test_an_argument_that_cannot_reach_the_dsp_is_refused(device, argument):
    with pytest.raises(TypeError, match="argument 1 must be a buffer or a number"):
        device.compile(divide_hundred).bind(argument, device.allocate(1, np.int32))
