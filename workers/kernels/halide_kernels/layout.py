"""How buffers are laid out, and how loops are laid over cores and GPU threads."""

from typing import Any

import halide as hl

Built = tuple[Any, list[Any]]
"""A pipeline, and its arguments in the order of the call."""

GUARD = hl.TailStrategy.GuardWithIf
"""The one way to split an output's loop that accepts an extent below the split's factor."""

GPU_BLOCK_THREADS = 256

# Enough work to repay waking another thread.
TASK_BYTES = 256 * 1024


def is_hexagon(target: Any) -> bool:
    """The `model` engine is a DSP too, but its target is the host."""
    return bool(target.arch == hl.TargetArch.Hexagon)


def vector_lanes(target: Any, element: Any) -> int:
    """A V66's vectors hold no floats."""
    is_scalar = is_hexagon(target) and element.is_float()
    return 1 if is_scalar else int(target.natural_vector_size(element))


def require_shape(buffer: Any, *extents: Any) -> None:
    """Make the pipeline refuse any other shape, and spare it the arithmetic of offsets."""
    for dimension, extent in enumerate(extents):
        buffer.dim(dimension).set_bounds(0, extent)


def spread_over_gpu(func: Any, x: Any, y: Any, width: int = GPU_BLOCK_THREADS) -> Any:
    """Give each point a thread, `width` of them side by side along x. Returns the thread's loop."""
    block, block_x, block_y, thread_x, thread_y = hl.vars("block block_x block_y thread_x thread_y")
    func.tile(x, y, block_x, block_y, thread_x, thread_y, width, GPU_BLOCK_THREADS // width, GUARD)
    # CUDA allows only 65,535 blocks along every dimension but the first.
    func.fuse(block_x, block_y, block).gpu_blocks(block).gpu_threads(thread_x, thread_y)
    return thread_x


SCALARS_AT_ONCE = 4
"""On Hexagon: independent results in each step of a loop, to fill its packets."""


def schedule_elementwise(func: Any, kind: str, target: Any, per_element: int = 1) -> None:
    """For flat float arithmetic, where `per_element` adjacent points come from one computation."""
    (x,) = func.args()
    task, thread, lane = hl.vars("task thread lane")
    if kind == "gpu":
        if per_element > 1:
            func.split(x, x, lane, per_element, hl.TailStrategy.RoundUp).vectorize(lane)
        func.gpu_tile(x, task, thread, GPU_BLOCK_THREADS, GUARD)
        return
    if is_hexagon(target):
        func.split(x, x, lane, SCALARS_AT_ONCE * per_element, GUARD).unroll(lane)
        return
    lanes = target.natural_vector_size(func.type())
    func.split(x, x, lane, lanes, GUARD).vectorize(lane)
    if kind == "cpu":
        func.split(x, task, x, TASK_BYTES // (lanes * func.type().bytes()), GUARD).parallel(task)
