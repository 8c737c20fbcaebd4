"""The peak-rate probes. Each of the `block_count` x `weight_count` sums is computed separately."""

import triton
import triton.language as tl


@triton.jit
def accumulate_floats(
    steps: tl.tensor,
    weights: tl.tensor,
    sums: tl.tensor,
    step_count: tl.tensor,
    weight_count: tl.tensor,
    block_count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    weight = tl.load(weights + index % weight_count)
    total = tl.zeros((BLOCK,), sums.dtype.element_ty)
    for step in tl.range(step_count, loop_unroll_factor=8):
        # The sum itself is multiplied, so no compiler can factor the weight out.
        total = total * weight + tl.load(steps + step)
    tl.store(sums + index, total, index < block_count * weight_count)


@triton.jit
def accumulate_bytes(
    steps: tl.tensor,
    weights: tl.tensor,
    sums: tl.tensor,
    step_count: tl.tensor,
    weight_count: tl.tensor,
    block_count: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """A matrix product on tensor cores, with a row for each block and a column for each weight.

    `step_count` is in bytes and a multiple of `DEPTH`. `weight_count` is one of `COLUMNS`.
    """
    tile_columns = weight_count // COLUMNS
    row = tl.program_id(0) // tile_columns * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(0) % tile_columns * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    depth = tl.arange(0, DEPTH)
    # A weight has four bytes, as a step has.
    right = tl.load(weights + (4 * column + depth[:, None] % 4))
    total = tl.zeros((ROWS, COLUMNS), tl.int32)
    tile_count = step_count // DEPTH
    for tile in range(tile_count):
        # Each row starts at another step, or the compiler would load one row and broadcast it.
        left = tl.load(steps + ((tile + row) % tile_count * DEPTH + depth[None, :]))
        total = tl.dot(left, right, total, out_dtype=tl.int32)
    tl.store(sums + (row * weight_count + column), total, row < block_count)
