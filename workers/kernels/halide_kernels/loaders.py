"""Loads each built-in's Halide pipeline, with the schedule that suits its shape."""

import functools
import importlib
from typing import Any

from benchyard.workers.devices.device import Device, Kernel

TILE_COLUMNS = (16, 32, 48, 64)
MAX_SHALLOW_DEPTH, MIN_DEEP_DEPTH = 32, 256
MAX_SLICED_ROWS = 32

SHORT_ROW_SAMPLES, LONG_ROW_SAMPLES = 2**11, 2**13

# A vector's worth of rows this short fits the first-level cache.
SHORT_ROW_CLASSES, MAX_LANES = 768, 16


def load_pipeline(device: Device, name: str, **options: Any) -> Kernel:
    return device.compile(*_build_pipeline(name, device.kind, str(device.target), **options))


# Halide renames the parts of a pipeline that is built twice, so it would miss the compile cache.
@functools.cache
def _build_pipeline(name: str, kind: str, target: str, **options: Any) -> Any:
    import halide

    module = importlib.import_module(f"{__package__}.{name}")
    return module.build(kind, halide.Target(target), **options)


load_memory_add = functools.partial(load_pipeline, name="memory_add")
load_async_add_sub = functools.partial(load_pipeline, name="async_add_sub")
load_copy = functools.partial(load_pipeline, name="copy")


def load_quantized_matmul(
    device: Device, *, m: int, n: int, k: int, transpose_a: bool, transpose_b: bool
) -> Kernel:
    order = _choose_loop_order(m, n, k, transpose_b) if device.kind == "cpu" else {}
    return load_pipeline(
        device, "quantized_matmul", transpose_a=transpose_a, transpose_b=transpose_b, **order
    )


def _choose_loop_order(m: int, n: int, k: int, transpose_b: bool) -> dict[str, Any]:
    max_columns = TILE_COLUMNS[-1]
    if n <= max_columns:
        return {"by_rows": next(columns for columns in TILE_COLUMNS if n <= columns)}
    if m <= MAX_SLICED_ROWS and (k >= MIN_DEEP_DEPTH or not transpose_b):
        return {"few_rows": True}
    # Stores dominate a shallow product.
    return {"by_rows": max_columns} if k <= MAX_SHALLOW_DEPTH <= m else {}


def load_sparse_xent(device: Device, *, batch: int, classes: int) -> Kernel:
    # The numbers of partial sums for a row, level by level. Each sum is a thread on a GPU and a
    # vector lane elsewhere. Short rows skip the wide levels.
    widths = (32768, 1024, 32) if device.kind == "gpu" else (MAX_LANES,)
    return load_pipeline(
        device,
        "sparse_xent",
        widths=tuple(width for width in widths if 4 * width <= classes),
        side_by_side=device.kind == "cpu" and batch >= MAX_LANES and classes < SHORT_ROW_CLASSES,
    )


def load_avg_filter(
    device: Device, *, height: int, row_length: int, channels: int, dtype: str
) -> Kernel:
    # A wide step streams better, but the steps at a row's two ends load one sample at a time.
    vectors: float = 2 if dtype == "float32" else 4
    if device.kind != "cpu" or SHORT_ROW_SAMPLES <= row_length < LONG_ROW_SAMPLES:
        vectors = 1
    elif row_length < SHORT_ROW_SAMPLES:
        vectors = 0.5
    return load_pipeline(device, "avg_filter", dtype=dtype, vectors=vectors)


def load_multiply_add(
    device: Device, *, arithmetic: str, chain_count: int
) -> tuple[Kernel, tuple[str, str, str], int]:
    from benchyard.workers.kernels.halide_kernels.multiply_add import operand_types

    step, weight, total, _ = operand_types(device.kind, device.target, arithmetic)
    lanes = 256 if device.kind == "gpu" else device.target.natural_vector_size(total)
    kernel = load_pipeline(
        device, "multiply_add", arithmetic=arithmetic, lanes=lanes, chains=chain_count
    )
    return kernel, (str(step), str(weight), str(total)), lanes
