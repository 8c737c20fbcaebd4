"""Loads each built-in's Triton kernels, with the block sizes that suit its shape."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.device import Buffer, Device, Kernel, Launch

INTERPRETER_BLOCK = 2**18
"""The interpreter calls NumPy once for each operation on a block, so its blocks are large."""

INTERPRETER_FILTER_ROWS, MAX_INTERPRETER_TILE_SIDE = 32, 256
INTERPRETER_PROBE_LANES = {"int8": 64, "float32": 1024, "float64": 1024}

ELEMENTWISE_BLOCK = 1024
PROBE_LANES, PROBE_BLOCK = 256, 4096
FILTER_BLOCK, FILTER_ROWS, FILTER_WARPS = 512, 4, 4

MAX_SINGLE_PASS_CLASSES, MIN_XENT_BLOCK, XENT_LOGITS_PER_WARP = 2**14, 2048, 512
XENT_CHUNK, XENT_WARPS = 4096, 8
MAX_CHUNK_COUNTS = (32, 256, 4096)
"""Each is one compiled variant. The last holds the longest row."""

PACK_LINES, PACK_DEPTH, PACK_SLICES, PACK_WARPS = 64, 128, 8, 4
PACKED_K_MULTIPLE = 16


class Tile(NamedTuple):
    ROWS: int
    COLUMNS: int
    DEPTH: int
    num_warps: int
    num_stages: int


SMALL_TILE, LARGE_TILE = Tile(64, 64, 128, 4, 4), Tile(128, 128, 128, 8, 3)
MIN_LARGE_TILE_COUNT = 128
"""About the number of multiprocessors of a large card."""


def is_interpreted(device: Device) -> bool:
    return device.engine == "emulated"


def load_memory_add(device: Device) -> Kernel:
    return _load_elementwise(device, "add_weights", element_bytes=4)


def load_async_add_sub(device: Device) -> Kernel:
    return _load_elementwise(device, "add_and_subtract", element_bytes=4)


def load_copy(device: Device) -> Kernel:
    kernel = _load_elementwise(device, "copy_words", element_bytes=8)

    def bind(source: Buffer, repeats: int, output: Buffer) -> Launch:
        return _chain_launches(*[kernel.bind(source, output)] * repeats)

    return Kernel(bind)


def _load_elementwise(device: Device, function: str, element_bytes: int) -> Kernel:
    @functools.cache
    def load(count: int) -> Kernel:
        block = _choose_block(device, ELEMENTWISE_BLOCK, count)
        return _compile(device, f"elementwise.{function}", _ceil_div(count, block), BLOCK=block)

    def bind(*buffers: Buffer) -> Launch:
        count = buffers[0].array.nbytes // element_bytes
        return load(count).bind(*buffers, count)

    # `async_add_sub` binds inside its timed call, which must not be the first to import Triton.
    load(1)
    return Kernel(bind)


def load_avg_filter(
    device: Device, *, height: int, row_length: int, channels: int, dtype: str
) -> Kernel:
    rows = min(INTERPRETER_FILTER_ROWS, height) if is_interpreted(device) else FILTER_ROWS
    rows = rows if height >= rows else 1
    # NumPy is slow on a short last axis.
    vector = 1 if is_interpreted(device) else math.gcd(channels, 4)
    lane_count = _ceil_div(height, rows) * row_length // vector
    lanes = _choose_block(device, FILTER_BLOCK // vector, lane_count)
    kernel = _compile(
        device,
        "avg_filter.average_strips",
        _ceil_div(lane_count, lanes),
        VECTOR=vector,
        ROWS=rows,
        LANES=lanes,
        num_warps=FILTER_WARPS,
    )

    def bind(image: Buffer, channels: int, output: Buffer) -> Launch:
        lengths = row_length // vector, np.int32(channels // vector)
        return kernel.bind(image, output, np.int32(height), *lengths)

    return Kernel(bind)


def load_sparse_xent(device: Device, *, batch: int, classes: int) -> Kernel:
    if classes > (INTERPRETER_BLOCK if is_interpreted(device) else MAX_SINGLE_PASS_CLASSES):
        return _load_chunked_xent(device, batch, classes)
    columns = _round_up_to_power_of_two(classes)
    block = max(_choose_block(device, MIN_XENT_BLOCK, batch * columns), columns)
    kernel = _compile(
        device,
        "sparse_xent.process_rows",
        _ceil_div(batch, block // columns),
        ROWS=block // columns,
        COLUMNS=columns,
        num_warps=min(max(block // XENT_LOGITS_PER_WARP, 1), 32),
    )
    return Kernel(lambda *buffers: kernel.bind(*buffers, np.int32(batch), classes))


def _load_chunked_xent(device: Device, batch: int, classes: int) -> Kernel:
    block = _choose_block(device, XENT_CHUNK, classes)
    chunk_count = _ceil_div(classes, block)
    options = {"grid": batch * chunk_count, "BLOCK": block, "num_warps": XENT_WARPS}
    max_chunks = next(count for count in MAX_CHUNK_COUNTS if chunk_count <= count)
    reduce = _compile(device, "sparse_xent.reduce_chunks", **options)
    process = _compile(device, "sparse_xent.process_chunks", MAX_CHUNKS=max_chunks, **options)

    def bind(logits: Buffer, labels: Buffer, loss: Buffer, gradient: Buffer) -> Launch:
        partials = device.allocate((2, batch, chunk_count), np.float32)
        return _chain_launches(
            reduce.bind(logits, partials, classes),
            process.bind(logits, labels, partials, loss, gradient, classes),
        )

    return Kernel(bind)


def load_quantized_matmul(
    device: Device, *, m: int, n: int, k: int, transpose_a: bool, transpose_b: bool
) -> Kernel:
    tile = _choose_tile(device, m, n, k)
    lines, depth = (
        (max(tile.ROWS, tile.COLUMNS), tile.DEPTH)
        if is_interpreted(device)
        else (PACK_LINES, PACK_DEPTH)
    )
    slices = PACK_SLICES if k > depth and not is_interpreted(device) else 1
    packed_k = _ceil_div(k, PACKED_K_MULTIPLE) * PACKED_K_MULTIPLE
    pack = _compile(
        device,
        "quantized_matmul.pack_operands",
        slices * (_ceil_div(m, lines) + _ceil_div(n, lines)),
        TRANSPOSE_A=transpose_a,
        TRANSPOSE_B=transpose_b,
        LINES=lines,
        DEPTH=depth,
        num_warps=PACK_WARPS,
        SLICES=slices,
    )
    multiply = _compile(
        device,
        "quantized_matmul.multiply_packed",
        _count_tiles(tile, m, n),
        SLICES=slices,
        **tile._asdict(),
    )

    def bind(a: Buffer, b: Buffer, offset_a: int, offset_b: int, product: Buffer) -> Launch:
        packed = device.allocate((m + n, packed_k), np.int8)
        sums = device.allocate((slices, m + n), np.int32)
        offsets = np.int32(offset_a), np.int32(offset_b)
        return _chain_launches(
            pack.bind(a, b, packed, sums, m, n, k, packed_k),
            multiply.bind(packed, sums, product, np.int32(m), n, np.int32(k), packed_k, *offsets),
        )

    return Kernel(bind)


def _choose_tile(device: Device, m: int, n: int, k: int) -> Tile:
    if is_interpreted(device):
        rows, columns = (
            min(_round_up_to_power_of_two(x), MAX_INTERPRETER_TILE_SIDE) for x in (m, n)
        )
        depth = min(_round_up_to_power_of_two(k), INTERPRETER_BLOCK // max(rows, columns))
        return SMALL_TILE._replace(ROWS=rows, COLUMNS=columns, DEPTH=depth)
    is_large = (
        min(m, n) > SMALL_TILE.ROWS and _count_tiles(LARGE_TILE, m, n) >= MIN_LARGE_TILE_COUNT
    )
    return LARGE_TILE if is_large else SMALL_TILE


def _count_tiles(tile: Tile, m: int, n: int) -> int:
    return _ceil_div(m, tile.ROWS) * _ceil_div(n, tile.COLUMNS)


def load_multiply_add(
    device: Device, *, arithmetic: str, chain_count: int
) -> tuple[Kernel, tuple[str, str, str], int]:
    lanes = INTERPRETER_PROBE_LANES[arithmetic] if is_interpreted(device) else PROBE_LANES

    def bind(steps: Buffer, weights: Buffer, sums: Buffer) -> Launch:
        weight_count, block_count = chain_count * lanes, len(sums.array)
        if arithmetic == "int8":
            tile = _choose_tile(device, block_count, weight_count, steps.array.size)
            grid = _count_tiles(tile, block_count, weight_count)
            kernel = _compile(device, "multiply_add.accumulate_bytes", grid, **tile._asdict())
        else:
            block = _choose_block(device, PROBE_BLOCK, sums.array.size)
            grid = _ceil_div(sums.array.size, block)
            kernel = _compile(device, "multiply_add.accumulate_floats", grid, BLOCK=block)
        return kernel.bind(steps, weights, sums, steps.array.size, weight_count, block_count)

    sum_type = "int32" if arithmetic == "int8" else arithmetic
    return Kernel(bind), (arithmetic, arithmetic, sum_type), lanes


def _compile(device: Device, name: str, grid: int, **options: Any) -> Kernel:
    """`name` is `module.function` in this package."""
    module, function = name.split(".")
    reference = KernelReference("triton", f"{__package__}.{module}", function)
    return device.compile(reference, grid=grid, enable_fp_fusion=True, **options)


def _chain_launches(*launches: Launch) -> Launch:
    def launch_all() -> int:
        for launch in launches:
            fence = launch()
        return fence

    return launch_all


def _choose_block(device: Device, card_block: int, count: int) -> int:
    if is_interpreted(device):
        return min(_round_up_to_power_of_two(count), INTERPRETER_BLOCK)
    return card_block


def _ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _round_up_to_power_of_two(value: int) -> int:
    return 1 << (value - 1).bit_length()
