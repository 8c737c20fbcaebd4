"""`memory_add` and `async_add_sub`: three float32 inputs and one output, all of one length."""

from typing import Any

from numba import types

from benchyard.workers.devices.numba_backend.primitives import (
    Function,
    divide_down,
    divide_up,
    drop_literal,
    get_pointer,
    jit,
    to_index,
)
from benchyard.workers.devices.numba_backend.simd import (
    FLOAT_LANES,
    FloatBits,
    Floats,
    broadcast,
    get_first_lane,
    load,
    reinterpret,
    store,
)
from benchyard.workers.devices.numba_backend.thread_pool import parallel_for

TASK_ELEMENTS = 2**15
DROPPED_BITS = 23 - 10  # float32's fraction less fp16's


@jit
def load_one(pointer: Any) -> Any:
    return broadcast(load(pointer, types.float32), Floats)


def define_kernel(compute: Function, element_type: Any) -> Function:
    """Return a kernel that applies `compute` to vectors of floats.

    Its buffers hold `element_type`: float32, or uint8 for floats that may start at any byte.
    """
    step = 32 // element_type.bitwidth

    @jit
    def advance(pointers: Any, count: int) -> Any:
        first, second, third, output = pointers
        offset = count * step
        return first + offset, second + offset, third + offset, output + offset

    @jit
    def run_task(task_index: int, arguments: Any) -> None:
        first, second, third, output, count = arguments
        start = task_index * TASK_ELEMENTS
        length = min(TASK_ELEMENTS, count - start)
        pointers = advance((first, second, third, output), start)
        for _ in range(to_index(divide_down(length, FLOAT_LANES))):
            first, second, third, output = pointers
            store(output, compute(load(first, Floats), load(second, Floats), load(third, Floats)))
            pointers = advance(pointers, drop_literal(FLOAT_LANES))
        for _ in range(to_index(length & FLOAT_LANES - 1)):
            first, second, third, output = pointers
            result = compute(load_one(first), load_one(second), load_one(third))
            store(output, get_first_lane(result))
            pointers = advance(pointers, drop_literal(1))

    @jit
    def run(first: Any, second: Any, third: Any, output: Any) -> None:
        count = divide_down(len(output), step)
        parallel_for(
            run_task,
            divide_up(count, TASK_ELEMENTS),
            (
                get_pointer(first),
                get_pointer(second),
                get_pointer(third),
                get_pointer(output),
                count,
            ),
        )

    return run


@jit
def add_weights(x: Any, w2: Any, w3: Any) -> Any:
    return (w3 + x) + w2


@jit
def round_to_fp16(values: Any) -> Any:
    """Round a sum of two fp16 values to the nearest fp16, with ties to even, on its bits."""
    bits = reinterpret(values, FloatBits)
    rounded = bits + ((1 << DROPPED_BITS - 1) - 1) + ((bits >> DROPPED_BITS) & 1)
    return reinterpret(rounded & -(1 << DROPPED_BITS), Floats)


@jit
def add_and_subtract(a: Any, b: Any, c: Any) -> Any:
    return round_to_fp16(round_to_fp16(a + b) - c)


memory_add = define_kernel(add_weights, types.uint8)
async_add_sub = define_kernel(add_and_subtract, types.float32)
