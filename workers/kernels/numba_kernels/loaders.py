"""Loads each built-in's Numba kernel, and chooses its blocks and tasks for the shape."""

from functools import partial
from math import ceil
from typing import Any

from benchyard.workers.devices import host
from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.device import Device, Kernel, Launch
from benchyard.workers.kernels.numba_kernels.limits import (
    CHAIN_COUNT,
    CHUNK_CLASSES,
    MAX_DEPTH_BLOCK,
    MAX_ROW_BLOCK,
    MAX_VECTOR_COUNT,
)

TASK_BYTES = 2**17
"""Enough memory traffic to repay waking another thread."""
TASK_PRODUCTS = 2**21
"""Likewise for a matrix product's multiplications."""
STORE_PRODUCTS = 32
"""The multiplications that take about as long as storing one result."""
TASKS_PER_THREAD = 4
"""With several, a thread that is delayed leaves its share to the others."""

ROW_BLOCK_MULTIPLE = 12
"""Every target's tile height divides it."""
MIN_VECTOR_DEPTH = 64


def load_kernel(device: Device, name: str, *trailing_arguments: Any) -> Kernel:
    """Load `module.function` of this package. Its `bind` appends `trailing_arguments`."""
    module, function = name.split(".")
    kernel = device.compile(KernelReference("numba", f"{__package__}.{module}", function))
    return Kernel(lambda *arguments: kernel.bind(*arguments, *trailing_arguments))


load_memory_add = partial(load_kernel, name="elementwise.memory_add")
load_async_add_sub = partial(load_kernel, name="elementwise.async_add_sub")
load_copy = partial(load_kernel, name="probes.copy")


def load_multiply_add(
    device: Device, *, arithmetic: str, chain_count: int
) -> tuple[Kernel, tuple[str, str, str], int]:
    assert chain_count == CHAIN_COUNT
    target = device.numba_target
    integers = {"u8*u8": ("uint8",) * 2, "u8*s8": ("uint8", "int8"), "s16*s16": ("int16",) * 2}
    step, weight = integers[target.dot_operands] if arithmetic == "int8" else (arithmetic,) * 2
    total = "int32" if arithmetic == "int8" else arithmetic
    lanes = target.vector_bytes // (8 if arithmetic == "float64" else 4)
    return load_kernel(device, f"probes.multiply_add_{arithmetic}"), (step, weight, total), lanes


def count_task_rows(device: Device, row_count: int, row_bytes: int) -> int:
    """Return how many of `row_count` rows one task takes."""
    if device.threads == 1:
        return row_count
    return max(ceil(row_count / (TASKS_PER_THREAD * device.threads)), ceil(TASK_BYTES / row_bytes))


def load_sparse_xent(device: Device, *, batch: int, classes: int) -> Kernel:
    task_rows = count_task_rows(device, batch, 8 * classes)
    if classes <= CHUNK_CLASSES:
        return load_kernel(device, "sparse_xent.run_short_rows", task_rows)
    # Whole rows would leave threads idle at the end.
    split_row_count = batch % device.threads if 8 * classes >= 2 * TASK_BYTES else 0
    return load_kernel(
        device, "sparse_xent.run_long_rows", task_rows, split_row_count, device.threads
    )


def load_avg_filter(
    device: Device, *, height: int, row_length: int, channels: int, dtype: str
) -> Kernel:
    cache_bytes = host.largest_cache_bytes(device.spec.cores[0])
    is_streamed = device.kind == "cpu" and 4 * height * row_length > (cache_bytes or 0)
    # A band also averages the rows above and below it.
    task_rows = max(count_task_rows(device, height, 8 * row_length), 32)
    return load_kernel(device, f"avg_filter.filter_{dtype}", task_rows, is_streamed)


def load_quantized_matmul(
    device: Device, *, m: int, n: int, k: int, transpose_a: bool, transpose_b: bool
) -> Kernel:
    name = "quantized_matmul.multiply_by_vectors"
    if k >= MIN_VECTOR_DEPTH and n <= MAX_VECTOR_COUNT and not transpose_a:
        return load_kernel(device, name, transpose_b, False, count_task_rows(device, m, k))
    if k >= MIN_VECTOR_DEPTH and m <= MAX_VECTOR_COUNT and transpose_b:
        kernel = load_kernel(device, name, not transpose_a, True, count_task_rows(device, n, k))

        def bind_swapped(a: Any, b: Any, offset_a: int, offset_b: int, product: Any) -> Launch:
            return kernel.bind(b, a, offset_b, offset_a, product)

        return Kernel(bind_swapped)
    blocks = choose_blocks(device, m, n, k, transpose_b)
    return load_kernel(
        device, "quantized_matmul.multiply_blocks", transpose_a, transpose_b, *blocks
    )


def choose_blocks(
    device: Device, m: int, n: int, k: int, transpose_b: bool
) -> tuple[int, int, int]:
    """Return the rows, columns and depth of a block of the product."""
    strip = device.numba_target.vector_bytes
    if device.numba_target.is_hexagon:
        # It has one thread, and its count of packets does not depend on caches.
        return MAX_ROW_BLOCK, n, MAX_DEPTH_BLOCK
    max_rows, max_columns, max_depth = 256, n, 512
    if k <= 64:
        # Stores dominate, and are fastest along a few rows.
        max_rows = 48
    if n <= 2 * strip:
        # The rows are used once or twice, and should stay in the first-level cache.
        max_rows = 192
    if m <= 32 and n > 4 * strip and not transpose_b:
        # Reading b dominates, and is fastest along a few rows.
        max_columns, max_depth = 4096, 64
    row_count, column_count = ceil(m / max_rows), ceil(n / max_columns)
    # Each task packs its own rows and columns, so the longer side is the one to split.
    max_task_count = ceil(m * n * (k + STORE_PRODUCTS) / TASK_PRODUCTS)
    task_count = min(device.threads, max_task_count)
    if device.threads > 1:
        # Further tasks must be large, to repay the packing that they repeat.
        task_count *= min(ceil(max_task_count / (16 * device.threads)), TASKS_PER_THREAD)
    while row_count * column_count < task_count or (
        row_count * column_count % device.threads
        and device.threads < row_count * column_count < TASKS_PER_THREAD * device.threads
    ):
        if m / row_count > n / column_count:
            row_count += 1
        else:
            column_count += 1
    return (
        min(round_up(m / row_count, ROW_BLOCK_MULTIPLE), MAX_ROW_BLOCK),
        round_up(n / column_count, strip),
        min(round_up(k / ceil(k / max_depth), 32), MAX_DEPTH_BLOCK),
    )


def round_up(value: float, multiple: int) -> int:
    return ceil(value / multiple) * multiple
