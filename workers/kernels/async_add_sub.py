"""(a + b) - c through an asynchronous driver, with new buffers in every iteration."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Range
from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device, Fence
from benchyard.workers.kernels.declaration import (
    BUFFER_COPIES,
    Params,
    Seed,
    Size,
    built_in,
    limit_product,
    load_kernel,
)

Floats = NDArray[np.float32]

INPUTS = ("a", "b", "c")
OUTPUT = "result"
TENSORS = (*INPUTS, OUTPUT)
ULPS = 4


def add_sub(a: Floats, b: Floats, c: Floats, result: Floats) -> None:
    """The tensors are float32 and hold fp16 values. Each step rounds to fp16."""
    result[...] = (a.astype(np.float16) + b.astype(np.float16)) - c.astype(np.float16)


def tolerance(expected: NDArray[Any]) -> NDArray[Any]:
    """Below 2^-14 the spacing of fp16 stays at 2^-24."""
    ulp: NDArray[Any] = np.spacing(np.abs(expected).astype(np.float16))
    return ULPS * ulp.astype(np.float64)


class Driver:
    """A prepared model whose tensors are known by name, and whose memory the caller owns."""

    def __init__(self, device: Device, implementation: str, elements: int) -> None:
        self._device = device
        self._kernel = load_kernel(device, implementation, add_sub, "async_add_sub")
        self._sizes = dict.fromkeys(TENSORS, elements * np.dtype(np.float32).itemsize)
        self._bound: dict[str, Buffer] = {}

    def buffer_size(self, name: str) -> int:
        return self._sizes[name]

    def bind(self, name: str, memory: Floats) -> None:
        self._bound[name] = self._device.wrap(memory)

    def submit(self) -> Fence:
        self._device.upload(*(self._bound[name] for name in INPUTS))
        return self._device.submit(self._kernel, *(self._bound[name] for name in TENSORS))

    def wait(self, fence: Fence) -> None:
        """Afterwards the output's memory holds the result, and nothing is bound."""
        self._device.wait(fence)
        self._device.download(self._bound[OUTPUT])
        self._bound.clear()


def validate(params: Params) -> None:
    limit_product(params, "rows", "cols")


def memory_needed(params: Params) -> int:
    tensor = 4 * int(params["rows"] * params["cols"])
    # Three inputs, the result and the reference are kept for every iteration. A device may still
    # hold the buffers of the last one.
    return tensor * (5 * int(params["iterations"]) + len(TENSORS) * (BUFFER_COPIES + 1) + 2)


def iterations_work(device: Device, implementation: str, values: Floats) -> Work:
    """`values` is (iterations, 3, elements). Every iteration's result is kept and checked."""
    iterations, _, elements = values.shape
    driver = Driver(device, implementation, elements)
    results = np.zeros((iterations, elements), np.float32)

    def iterate(inputs: Floats, result: Floats) -> None:
        memory: dict[str, Floats] = {}
        for name in TENSORS:
            memory[name] = np.zeros(driver.buffer_size(name), np.uint8).view(np.float32)
            driver.bind(name, memory[name])
        for name, tensor in zip(INPUTS, inputs, strict=True):
            memory[name][...] = tensor
        driver.wait(driver.submit())
        result[...] = memory[OUTPUT]

    def run() -> None:
        for inputs, result in zip(values, results, strict=True):
            iterate(inputs, result)

    def expect() -> Floats:
        expected = np.empty_like(results)
        for (a, b, c), result in zip(values, expected, strict=True):
            add_sub(a, b, c, result)
        return expected

    return Work(
        run,
        expect=expect,
        rtol=0.0,
        atol=tolerance,
        outputs=[results],
        items=results.size,
        bytes=values.nbytes + results.nbytes,
        flops=2 * results.size,
    )


@built_in(validate=validate, memory=memory_needed)
def async_add_sub(
    device: Device,
    implementation: str,
    rows: Size = 2,
    cols: Size = 3,
    iterations: Annotated[int, Range(1, 10**6)] = 1,
    seed: Seed = 0,
) -> Work:
    """(a + b) - c in fp16: each iteration binds new buffers, submits and waits on a fence."""
    values = np.empty((iterations, len(INPUTS), rows * cols), np.float32)
    random = np.random.default_rng(seed)

    def draw() -> None:
        for inputs in values:
            inputs[...] = random.random(dtype=np.float32, out=inputs).astype(np.float16)

    draw()
    return replace(iterations_work(device, implementation, values), refresh=draw)
