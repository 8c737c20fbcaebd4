"""An exact matrix product of quantised bytes."""

import functools
import math
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Range
from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device
from benchyard.workers.kernels.declaration import (
    BUFFER_COPIES,
    Params,
    Seed,
    built_in,
    launch_work,
    limit_product,
    load_kernel,
)
from benchyard.workers.kernels.peers import PEERS, load_peer

# With these, a matrix that is padded and widened for packing stays under Halide's 2 GiB.
Lines = Annotated[int, Range(1, 2**22)]
MAX_OPERAND_ELEMENTS = 2**29
# The hot loop adds products of up to 255 x 128 in an int32, whatever the offsets.
Depth = Annotated[int, Range(1, 2**16)]

PADDING = 64


def zero_offset(low: float, high: float) -> int:
    """0.0 quantised to 256 levels from `low` to `high`: halves round away from zero, unclamped."""
    level = -Fraction(low) * 255 / (Fraction(high) - Fraction(low))
    distance = math.floor(abs(level) + Fraction(1, 2))
    return distance if level >= 0 else -distance


def multiply(
    a: NDArray[Any],
    b: NDArray[Any],
    offset_a: int,
    offset_b: int,
    product: NDArray[Any],
    *,
    transpose_a: bool,
    transpose_b: bool,
) -> None:
    # float64 holds every partial sum exactly, and NumPy has no fast integer product.
    left = np.subtract(a.T if transpose_a else a, offset_a, dtype=np.float64)
    right = np.subtract(b.T if transpose_b else b, offset_b, dtype=np.float64)
    product[...] = left @ right


def validate(params: Params) -> None:
    largest = params["k"]
    for matrix in "ab":
        low, high = params[f"{matrix}_min"], params[f"{matrix}_max"]
        if not -math.inf < low < high < math.inf:
            raise ValueError(f"{matrix}_min must be below {matrix}_max, and both must be finite")
        offset = zero_offset(low, high)
        largest *= max(abs(offset), abs(255 - offset))
    if largest > np.iinfo(np.int32).max:
        raise ValueError(
            f"with these ranges and k = {params['k']} a result can reach {largest:,}, which "
            "overflows int32; lower k, or move the ranges nearer to 0"
        )
    limit_product(params, "m", "k", limit=MAX_OPERAND_ELEMENTS)
    limit_product(params, "k", "n", limit=MAX_OPERAND_ELEMENTS)
    limit_product(params, "m", "n")


def memory_needed(params: Params) -> int:
    m, n, k = (int(params[name]) for name in "mnk")
    operands, results = (m + n) * k, m * n
    packed = 2 * (m + n + 2 * PADDING) * (k + PADDING)
    reference = 8 * (operands + results) + 4 * results
    return BUFFER_COPIES * (operands + 4 * results) + packed + reference


def product_work(
    device: Device,
    implementation: str,
    a: Buffer,
    b: Buffer,
    offsets: tuple[int, int],
    transpose_a: bool,
    transpose_b: bool,
) -> Work:
    m, k = a.array.T.shape if transpose_a else a.array.shape
    n = b.array.size // k
    function = functools.partial(multiply, transpose_a=transpose_a, transpose_b=transpose_b)

    def expect() -> NDArray[Any]:
        product = np.empty((m, n), np.int32)
        function(a.array, b.array, *offsets, product)
        return product

    if implementation in PEERS:
        matrices = a.array.T if transpose_a else a.array, b.array.T if transpose_b else b.array
        work = load_peer(device, implementation, "quantized_matmul")(device, *matrices, *offsets)
    else:
        options = function.keywords | {"m": m, "n": n, "k": k}
        work = launch_work(
            device,
            load_kernel(device, implementation, function, "quantized_matmul", **options),
            [a, b, *offsets],
            [device.allocate((m, n), np.int32)],
        )
    return replace(
        work,
        expect=expect,
        items=m * n,
        bytes=(m + n) * k + 4 * m * n,
        flops=2 * m * n * k,
        info={"arithmetic": "uint8", "offset_a": offsets[0], "offset_b": offsets[1]},
    )


@built_in("onnxruntime", "onnxruntime_prepacked", "torch", validate=validate, memory=memory_needed)
def quantized_matmul(
    device: Device,
    implementation: str,
    m: Lines = 256,
    n: Lines = 256,
    k: Depth = 256,
    a_min: float = 0.0,
    a_max: float = 255.0,
    b_min: float = 0.0,
    b_max: float = 255.0,
    transpose_a: bool = False,
    transpose_b: bool = False,
    seed: Seed = 0,
) -> Work:
    """uint8 x uint8 -> int32: the exact sum of (a - offset_a)(b - offset_b)."""
    a = device.allocate((k, m) if transpose_a else (m, k), np.uint8)
    b = device.allocate((n, k) if transpose_b else (k, n), np.uint8)
    random = np.random.default_rng(seed)

    def draw() -> None:
        for matrix in (a.array, b.array):
            matrix[...] = random.integers(0, 256, matrix.shape, np.uint8)

    draw()
    offsets = zero_offset(a_min, a_max), zero_offset(b_min, b_max)
    work = product_work(device, implementation, a, b, offsets, transpose_a, transpose_b)
    return replace(work, refresh=draw)
