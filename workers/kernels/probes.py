"""The two benchmarks that find a device's ceilings. They are not offered to jobs."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchyard.work import Work
from benchyard.workers.devices.device import Device
from benchyard.workers.kernels.declaration import built_in, get_loader, launch_work
from benchyard.workers.kernels.numba_kernels.limits import CHAIN_COUNT

THREAD_BYTES = 2**27
"""A thread repeats a small copy until it has moved this much, so that waking it costs little."""

STEPS = 2048
INTERPRETED_STEPS = 128
"""Triton's interpreter takes about 0.4 ms for a step."""
BLOCKS = {"native": 512, "emulated": 4}
BLOCKS_ON_A_CARD = 4096
MATRIX_SIDE = 768


@built_in()
def copy(device: Device, implementation: str, size: int) -> Work:
    """Reads half of `size` bytes and writes the other half. Each thread has a row."""
    rows = device.threads if device.kind == "cpu" else 1
    # Whole vectors of four-byte words.
    shape = rows, max(size // rows // 512, 1) * 64
    source, copied = (device.allocate(shape, np.uint32) for _ in range(2))
    source.array[...] = np.arange(shape[1], dtype=np.uint32)
    moved = 2 * source.array.nbytes

    def is_copied(output: NDArray[Any]) -> bool:
        return np.array_equal(output, source.array)

    repeats = max(rows * THREAD_BYTES // moved, 1) if device.kind == "cpu" else 1
    if implementation == "numpy":
        pool, cores = ThreadPoolExecutor(rows), sorted(os.sched_getaffinity(0))

        def copy_row(row: int) -> None:
            # Left alone, threads that have just woken may share one core.
            os.sched_setaffinity(0, {cores[row % len(cores)]})
            pair = copied.array[row], source.array[row]
            for _ in range(repeats):
                np.copyto(*pair)

        def run() -> None:
            list(pool.map(copy_row, range(rows)))

        return Work(run, outputs=[copied], check=is_copied, bytes=repeats * moved)
    kernel = get_loader(implementation, "copy")(device)
    work = launch_work(device, kernel, [source, repeats], [copied], check=is_copied)
    device.upload(source)
    return replace(work, bytes=repeats * moved, upload=None, download=None)


@built_in()
def multiply_add(device: Device, implementation: str, arithmetic: str) -> Work:
    """Multiplications and additions on values that stay in registers."""
    if implementation == "numpy":
        return matrix_product("float64" if arithmetic == "float64" else "float32")
    kernel, (step_type, weight_type, sum_type), lanes = get_loader(implementation, "multiply_add")(
        device, arithmetic=arithmetic, chain_count=CHAIN_COUNT
    )
    # The number of products that one instruction adds to a lane.
    members = np.dtype(sum_type).itemsize // np.dtype(step_type).itemsize
    blocks = device.threads * BLOCKS.get(device.engine, BLOCKS_ON_A_CARD)
    is_interpreted = (device.engine, implementation) == ("emulated", "triton")
    steps = device.allocate((INTERPRETED_STEPS if is_interpreted else STEPS, members), step_type)
    weights = device.allocate((CHAIN_COUNT, lanes, members), weight_type)
    sums = device.allocate((blocks, CHAIN_COUNT, lanes), sum_type)
    random = np.random.default_rng(0)
    for operand in (steps, weights):
        operand.array[...] = random.integers(0, 2, operand.array.shape)

    def expect() -> NDArray[Any]:
        total = weights.array @ steps.array.sum(axis=0)
        if arithmetic != "int8":
            # With a weight of 0, only the last step is left.
            total += (1 - weights.array[..., 0]) * steps.array[-1]
        return np.broadcast_to(total, sums.array.shape).astype(sums.array.dtype)

    flops = 2 * steps.array.size * sums.array.size
    return launch_work(device, kernel, [steps, weights], [sums], expect=expect, flops=flops)


def matrix_product(dtype: str) -> Work:
    """Without a compiler, BLAS comes nearest to the peak."""
    ones, others, product = np.ones((3, MATRIX_SIDE, MATRIX_SIDE), dtype)
    return Work(
        lambda: np.matmul(ones, others, out=product),
        outputs=[product],
        expect=lambda: MATRIX_SIDE * ones,
        flops=2 * MATRIX_SIDE**3,
    )
