"""Copies blocks of the operands of `quantized_matmul` into the order that its tiles read.

A *matrix* is a tuple: a pointer to its bytes, its stride, and the address of its end.
"""

from typing import Any

from numba import types

from benchyard.workers.devices.numba_backend.primitives import (
    allocate_stack,
    copy_bytes,
    divide_down,
    divide_up,
    drop_literal,
    get_address,
    jit,
    prefetch,
    to_index,
)
from benchyard.workers.devices.numba_backend.simd import (
    BLOCK_BYTES,
    TARGET,
    VECTOR_BYTES,
    Bytes,
    HalfWords,
    Vector,
    Words,
    broadcast,
    deal_to_blocks,
    get_lane_indices,
    interleave,
    load,
    reduce_add,
    reinterpret,
    select,
    store,
)
from benchyard.workers.kernels.numba_kernels.byte_products import (
    HAS_PLANES,
    PLANE_COUNT,
    RIGHT_BIAS,
    add_excess,
    add_left_bytes,
    add_right_bytes,
    split_planes,
)
from benchyard.workers.kernels.numba_kernels.limits import MAX_DEPTH_BLOCK

# Indices into packed blocks count vectors.
PLANE_STRIDE = MAX_DEPTH_BLOCK // VECTOR_BYTES
ROW_STRIDE = PLANE_COUNT * PLANE_STRIDE + 1
"""The extra vector keeps the rows of a tile in different cache sets."""

STRIP_VECTORS = 4
"""A strip of b is one vector of bytes wide, so its columns' int32 sums take four vectors."""
GROUP_STRIDE = STRIP_VECTORS * PLANE_COUNT

# A Hexagon's buffers are followed by a readable page.
CAN_READ_PAST_END = TARGET.is_hexagon
Block = Vector(types.uint8, BLOCK_BYTES)
SQUARE_PASSES = BLOCK_BYTES.bit_length() - 1
SQUARE_BYTES, STRIP_BYTES = BLOCK_BYTES**2, VECTOR_BYTES * MAX_DEPTH_BLOCK
PREFETCH_BYTES = 128


@jit
def move_origin(matrix: Any, row: int, column: int) -> Any:
    pointer, stride, end = matrix
    return pointer + (row * stride + column), stride, end


@jit
def make_readable(matrix: Any, row_count: int, width: int, padded_width: int, scratch: Any) -> Any:
    """Return a pointer and a stride at which `row_count` rows can be read to `padded_width`.

    Where that would pass the end of `matrix`, their `width` bytes are copied to `scratch`.
    """
    pointer, stride, end = matrix
    if CAN_READ_PAST_END or get_address(pointer) + (row_count - 1) * stride + padded_width <= end:
        return pointer, stride
    for row in range(row_count):
        copy_bytes(scratch + row * padded_width, pointer + row * stride, width)
    return scratch, padded_width


@jit
def transpose_block(
    matrix: Any, row_count: int, width: int, output: Any, output_stride: int
) -> Any:
    """Transpose `row_count` x `width` bytes into `output`, in whole squares. Return that matrix."""
    scratch = allocate_stack(types.uint8, SQUARE_BYTES)
    square, shuffled = allocate_stack(Block, BLOCK_BYTES), allocate_stack(Block, BLOCK_BYTES)
    for row_index in range(to_index(divide_up(row_count, BLOCK_BYTES))):
        row = row_index * BLOCK_BYTES
        height = min(row_count - row, BLOCK_BYTES)
        for column_index in range(to_index(divide_up(width, BLOCK_BYTES))):
            column = column_index * BLOCK_BYTES
            source, stride = make_readable(
                move_origin(matrix, row, column),
                height,
                min(width - column, BLOCK_BYTES),
                drop_literal(BLOCK_BYTES),
                scratch,
            )
            for index in range(to_index(BLOCK_BYTES)):
                square[index] = load(source + min(index, to_index(height - 1)) * stride, Block)
            # Each pass rotates the bits of an element's (row, column) index by one.
            before, after = square, shuffled
            for _ in range(to_index(SQUARE_PASSES)):
                for index in range(to_index(BLOCK_BYTES // 2)):
                    pair = interleave(before[index], before[index + BLOCK_BYTES // 2])
                    after[2 * index], after[2 * index + 1] = pair
                before, after = after, before
            for index in range(to_index(BLOCK_BYTES)):
                store(output + ((column + index) * output_stride + row), before[index])
    return output, output_stride, drop_literal(2**63 - 1)


@jit
def load_line_vector(line: Any, index: int, depth: int) -> Any:
    """Load the vector at `index` of a line of bytes. Those past `depth` are zero."""
    count = min(depth - index * VECTOR_BYTES, VECTOR_BYTES)
    return select(get_lane_indices(Bytes) < count, load(line + index * VECTOR_BYTES, Bytes), 0)


@jit
def pack_rows(a: Any, row_count: int, depth: int, offset_b: int, packed: Any, terms: Any) -> None:
    """Pack rows of `a` as [row][plane][group]. Store each row's correction in `terms`."""
    scratch = allocate_stack(types.uint8, MAX_DEPTH_BLOCK)
    last = divide_down(depth - 1, VECTOR_BYTES)
    for row in range(to_index(row_count)):
        line = make_readable(move_origin(a, row, 0), 1, depth, (last + 1) * VECTOR_BYTES, scratch)[
            0
        ]
        sums = excess = broadcast(0, Words)
        output = packed + row * ROW_STRIDE
        for index in range(to_index(last)):
            planes = split_planes(load(line + index * VECTOR_BYTES, Bytes))
            store_planes(output + index, PLANE_STRIDE, planes)
            sums, excess = add_left_bytes(sums, planes), add_excess(excess, planes)
        planes = split_planes(load_line_vector(line, last, depth))
        store_planes(output + last, PLANE_STRIDE, planes)
        sums, excess = add_left_bytes(sums, planes), add_excess(excess, planes)
        terms[row] = reduce_add(sums * -offset_b - excess)


@jit
def store_planes(output: Any, plane_stride: int, planes: Any) -> None:
    output[0] = planes[0]
    if HAS_PLANES:
        output[plane_stride] = planes[1]


@jit
def pack_group(rows: Any, output: Any, sums: Any, excess: Any) -> None:
    """Interleave four vectors of bytes, so that each lane has one column's four."""
    low_01, high_01 = interleave(deal_to_blocks(rows[0]), deal_to_blocks(rows[1]))
    low_23, high_23 = interleave(deal_to_blocks(rows[2]), deal_to_blocks(rows[3]))
    low = interleave(reinterpret(low_01, HalfWords), reinterpret(low_23, HalfWords))
    high = interleave(reinterpret(high_01, HalfWords), reinterpret(high_23, HalfWords))
    vectors = low + high
    for index in range(STRIP_VECTORS):
        planes = split_planes(vectors[index])
        store_planes(output + index * PLANE_COUNT, 1, planes)
        sums[index] = add_right_bytes(sums[index], planes)
        excess[index] = add_excess(excess[index], planes)


@jit
def pack_strip(b: Any, width: int, depth: int, offsets: Any, packed: Any, terms: Any) -> None:
    """Pack a strip of `b` as [group][vector][plane], and its corrections in `terms`."""
    scratch = allocate_stack(types.uint8, STRIP_BYTES)
    source, stride = make_readable(b, depth, width, drop_literal(VECTOR_BYTES), scratch)
    sums, excess = allocate_stack(Words, STRIP_VECTORS), allocate_stack(Words, STRIP_VECTORS)
    for index in range(STRIP_VECTORS):
        sums[index] = excess[index] = broadcast(0, Words)
    group_count = divide_down(depth, 4)
    for group in range(to_index(group_count)):
        line = source + 4 * group * stride
        for member in range(4):
            prefetch(line + (member * stride + PREFETCH_BYTES))
        rows = (
            load(line, Bytes) ^ RIGHT_BIAS,
            load(line + stride, Bytes) ^ RIGHT_BIAS,
            load(line + 2 * stride, Bytes) ^ RIGHT_BIAS,
            load(line + 3 * stride, Bytes) ^ RIGHT_BIAS,
        )
        pack_group(rows, packed + group * GROUP_STRIDE, sums, excess)
    remainder = depth - 4 * group_count
    if remainder:
        padded = allocate_stack(Bytes, 4)
        for member in range(4):
            padded[member] = broadcast(0, Bytes)
            if member < remainder:
                padded[member] = (
                    load(source + (4 * group_count + member) * stride, Bytes) ^ RIGHT_BIAS
                )
        pack_group(padded, packed + group_count * GROUP_STRIDE, sums, excess)
    offset_a, offset_b = offsets
    for index in range(STRIP_VECTORS):
        terms[index] = (depth * offset_b - sums[index]) * offset_a - excess[index]
