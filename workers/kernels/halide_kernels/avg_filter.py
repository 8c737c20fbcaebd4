"""A 3 x 3 average as two passes of three. A row is one run of interleaved samples."""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import (
    GUARD,
    Built,
    is_hexagon,
    require_shape,
    spread_over_gpu,
    vector_lanes,
)

SAMPLE_TYPES = {"uint32": hl.UInt(32), "float32": hl.Float(32)}

# A strip's horizontal averages stay in registers, and its rows stream from memory side by side.
STRIP_ROWS = 4
STRIPS_IN_TASK = 8


def build(kind: str, target: Any, *, dtype: str, vectors: float = 1) -> Built:
    """On the host, a step along a row takes `vectors` of the processor's own."""
    image = hl.ImageParam(SAMPLE_TYPES[dtype], 2, "image")
    channels = hl.Param(hl.Int(32), "channels", 1)
    channels.set_min_value(1)
    samples, height = image.dim(0).extent(), image.dim(1).extent()
    x, y = hl.vars("x y")
    across, output = hl.funcs("across output")

    def sample(position: Any) -> Any:
        return image[hl.clamp(hl.likely(position), 0, samples - 1), hl.clamp(y, 0, height - 1)]

    # `likely` gives the inside of a row a loop of its own, with plain vector loads.
    left = hl.select(x < channels, sample(x), hl.likely(sample(x - channels)))
    right = hl.select(x >= samples - channels, sample(x), hl.likely(sample(x + channels)))
    across[x, y] = third(left + sample(x) + right, target)
    output[x, y] = third(across[x, y - 1] + across[x, y] + across[x, y + 1], target)

    for buffer in (image, output.output_buffer()):
        require_shape(buffer, samples, height)

    row, task, lane = hl.vars("row task lane")
    output.split(y, y, row, STRIP_ROWS, GUARD).reorder(row, x, y).unroll(row)
    across.bound_extent(y, STRIP_ROWS + 2).unroll(y)
    if kind == "gpu":
        across.compute_at(output, spread_over_gpu(output, x, y, width=128))
    elif is_hexagon(target):
        schedule_hexagon(output, across, row, vector_lanes(target, output.type()))
    else:
        lanes = int(vectors * target.natural_vector_size(output.type()))
        output.split(x, x, lane, lanes, GUARD).reorder(lane, row).vectorize(lane)
        output.split(y, task, y, STRIPS_IN_TASK, GUARD).never_partition([y, task])
        across.compute_at(output, x).bound_extent(x, lanes).vectorize(x)
        if kind == "cpu":
            output.parallel(task)
    return hl.Pipeline(output), [image, channels]


def schedule_hexagon(output: Any, across: Any, row: Any, lanes: int) -> None:
    """HVX cannot mask a load, so a row's last vector overlaps, and a shorter row has none."""
    (x, y), lane = output.args(), hl.Var("lane")
    output.never_partition([y])
    across.compute_at(output, x)
    if lanes > 1:
        is_wide = output.output_buffer().dim(0).extent() >= lanes
        wide = output.specialize(is_wide).split(x, x, lane, lanes, hl.TailStrategy.ShiftInwards)
        wide.reorder(lane, row).vectorize(lane)
        across.specialize(is_wide).vectorize(x, lanes)


def third(value: Any, target: Any) -> Any:
    """Halide divides a uint32 through a 64-bit product, which HVX lacks."""
    if value.type().is_float() or not is_hexagon(target):
        return value / 3
    # Half the value, times two thirds in signed fixed point, leaves a remainder of 0 to 4.
    near = hl.u32(hl.mul_shift_right(hl.i32(value >> 1), hl.i32(2**32 // 3), 31))
    return near + ((value - 3 * near + 1) >> 2)
