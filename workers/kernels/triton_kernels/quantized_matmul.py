"""The quantised product on tensor cores, which multiply signed bytes with k innermost.

With a' = a - 128 and shift_a = 128 - offset_a, and likewise for b, a result is
sum(a' b') + shift_b sum(a') + shift_a sum(b') + k shift_a shift_b. A term may overflow int32, but
the result fits, so arithmetic modulo 2^32 is exact.

A line is a row of a or a column of b. `packed` and `sums` hold a's lines and then b's.
"""

import triton
import triton.language as tl

TILE_ROWS_PER_GROUP = tl.constexpr(8)
"""Programs that run at the same time cover this many tile rows, and so share operands in L2."""


@triton.jit
def pack_operands(
    a: tl.tensor,
    b: tl.tensor,
    packed: tl.tensor,
    sums: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    packed_k: tl.tensor,
    TRANSPOSE_A: tl.constexpr,
    TRANSPOSE_B: tl.constexpr,
    LINES: tl.constexpr,
    DEPTH: tl.constexpr,
    SLICES: tl.constexpr,
) -> None:
    """`SLICES` programs share a block of lines. Each stores its own sums, so none needs atomics."""
    block, depth_slice = tl.program_id(0) // SLICES, tl.program_id(0) % SLICES
    a_block_count = (m + LINES - 1) // LINES
    sums += depth_slice * (m + n)
    if block < a_block_count:
        pack_lines(
            a,
            packed,
            sums,
            block,
            depth_slice,
            m,
            k,
            packed_k,
            not TRANSPOSE_A,
            LINES,
            DEPTH,
            SLICES,
        )
    else:
        pack_lines(
            b,
            packed + m * packed_k,
            sums + m,
            block - a_block_count,
            depth_slice,
            n,
            k,
            packed_k,
            TRANSPOSE_B,
            LINES,
            DEPTH,
            SLICES,
        )


@triton.jit
def pack_lines(
    source: tl.tensor,
    packed: tl.tensor,
    sums: tl.tensor,
    block: tl.tensor,
    depth_slice: tl.tensor,
    line_count: tl.tensor,
    k: tl.tensor,
    packed_k: tl.tensor,
    IS_K_INNERMOST: tl.constexpr,
    LINES: tl.constexpr,
    DEPTH: tl.constexpr,
    SLICES: tl.constexpr,
) -> None:
    line = block * LINES + tl.arange(0, LINES)
    is_line = (line < line_count)[:, None]
    total = tl.zeros((LINES,), tl.int32)
    for start in range(depth_slice * DEPTH, packed_k, SLICES * DEPTH):
        depth = start + tl.arange(0, DEPTH)[None, :]
        offset = line[:, None] * k + depth if IS_K_INNERMOST else depth * line_count + line[:, None]
        unsigned = tl.load(source + offset, is_line & (depth < k), other=128)
        signed = (unsigned ^ 128).to(tl.int8, bitcast=True)
        tl.store(packed + (line[:, None] * packed_k + depth), signed, is_line & (depth < packed_k))
        total += tl.sum(signed.to(tl.int32), 1)
    tl.store(sums + line, total, line < line_count)


@triton.jit
def multiply_packed(
    packed: tl.tensor,
    sums: tl.tensor,
    product: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    packed_k: tl.tensor,
    offset_a: tl.tensor,
    offset_b: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    SLICES: tl.constexpr,
) -> None:
    group_size = TILE_ROWS_PER_GROUP * ((n + COLUMNS - 1) // COLUMNS)
    first_tile_row = tl.program_id(0) // group_size * TILE_ROWS_PER_GROUP
    group_rows = tl.minimum((m + ROWS - 1) // ROWS - first_tile_row, TILE_ROWS_PER_GROUP)
    index = tl.program_id(0) % group_size
    row = (first_tile_row + index % group_rows) * ROWS + tl.arange(0, ROWS)
    column = index // group_rows * COLUMNS + tl.arange(0, COLUMNS)
    # Lines past the end repeat the last, and their results are not stored.
    a_line, b_line = tl.minimum(row, m - 1), m + tl.minimum(column, n - 1)

    slice_sums = sums + tl.arange(0, SLICES)[:, None] * (m + n)
    shift_a, shift_b = 128 - offset_a, 128 - offset_b
    row_term = shift_b * (tl.sum(tl.load(slice_sums + a_line[None, :]), 0) + k * shift_a)
    column_term = shift_a * tl.sum(tl.load(slice_sums + b_line[None, :]), 0)

    total = tl.zeros((ROWS, COLUMNS), tl.int32)
    depth = tl.arange(0, DEPTH)
    a_tile = packed + (a_line[:, None] * packed_k + depth[None, :])
    b_tile = packed + (b_line[None, :] * packed_k + depth[:, None])
    for start in range(0, packed_k, DEPTH):
        is_inside = depth < packed_k - start
        left = tl.load(a_tile + start, is_inside[None, :], other=0)
        right = tl.load(b_tile + start, is_inside[:, None], other=0)
        total = tl.dot(left, right, total, out_dtype=tl.int32)
    total += row_term[:, None] + column_term[None, :]
    mask = (row < m)[:, None] & (column < n)[None, :]
    tl.store(product + (row[:, None] * n + column[None, :]), total, mask)
