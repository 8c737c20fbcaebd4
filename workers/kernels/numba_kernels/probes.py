"""The kernels that find a CPU's ceilings: a copy, and multiply-adds on values in registers."""

from typing import Any

from numba import types

from benchyard.workers.devices.numba_backend.primitives import (
    Function,
    allocate_stack,
    cast_pointer,
    divide_down,
    get_pointer,
    jit,
)
from benchyard.workers.devices.numba_backend.simd import (
    LANES,
    Floats,
    Vector,
    Words,
    add_dot_product,
    broadcast,
    load,
    multiply_add,
    store,
)
from benchyard.workers.devices.numba_backend.thread_pool import parallel_for
from benchyard.workers.kernels.numba_kernels.limits import CHAIN_COUNT

COPY_VECTORS = 4


@jit
def copy_row(row: int, arguments: Any) -> None:
    source, output, row_length, repeat_count = arguments
    # The last copy is the exact one. The others differ, so that the compiler can omit none.
    for remaining in range(repeat_count - 1, -1, -1):
        for index in range(divide_down(row_length, COPY_VECTORS * LANES)):
            for part in range(COPY_VECTORS):
                offset = row * row_length + (index * COPY_VECTORS + part) * LANES
                store(output + offset, load(source + offset, Words) + remaining)


@jit
def copy(source: Any, repeat_count: int, output: Any) -> None:
    row_count, row_length = source.shape
    pointers = get_pointer(source), get_pointer(output)
    parallel_for(copy_row, row_count, (*pointers, row_length, repeat_count))


def define_chains(vector: Vector, advance: Function) -> Function:
    """Return a kernel that applies `advance(total, weight, step)` along independent chains."""
    element, lanes = vector.dtype, vector.lanes

    @jit
    def run_block(block: int, arguments: Any) -> None:
        steps, step_count, weights, sums = arguments
        totals = allocate_stack(vector, CHAIN_COUNT)
        for chain in range(CHAIN_COUNT):
            totals[chain] = broadcast(0, vector)
        for index in range(step_count):
            for chain in range(CHAIN_COUNT):
                weight = load(weights + chain * lanes, vector)
                totals[chain] = advance(totals[chain], weight, steps[index])
        for chain in range(CHAIN_COUNT):
            store(sums + (block * CHAIN_COUNT + chain) * lanes, totals[chain])

    @jit
    def run(steps: Any, weights: Any, sums: Any) -> None:
        arguments = (
            cast_pointer(get_pointer(steps), element),
            len(steps),
            cast_pointer(get_pointer(weights), element),
            cast_pointer(get_pointer(sums), element),
        )
        parallel_for(run_block, len(sums), arguments)

    return run


@jit
def advance_integers(total: Any, weight: Any, step: Any) -> Any:
    return add_dot_product(total, step, weight)


@jit
def advance_floats(total: Any, weight: Any, step: Any) -> Any:
    return multiply_add(total, weight, step)


multiply_add_int8 = define_chains(Words, advance_integers)
multiply_add_float32 = define_chains(Floats, advance_floats)
multiply_add_float64 = define_chains(Vector(types.float64, LANES // 2), advance_floats)
