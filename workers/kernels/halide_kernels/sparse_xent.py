"""Softmax cross-entropy in two passes over a row: one to summarise it, one for the gradient.

A summary of some logits is a pair: their peak, and the sum of exp(logit - peak). One logit is the
pair (logit, 1). Summaries merge in any order, so a row is folded into fewer and fewer of them.
"""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import (
    GPU_BLOCK_THREADS,
    GUARD,
    SCALARS_AT_ONCE,
    TASK_BYTES,
    Built,
    require_shape,
    spread_over_gpu,
    vector_lanes,
)

LOWEST = -3.4028234e38
QUIET_NAN_BITS = 0x7FC00000

MERGED_AT_ONCE = 8
"""Summaries that share the one exp which rescales the running sum."""

# 2^x for |x| <= 0.5, highest power first: a minimax fit, relative error 1e-7, exact at 0.
EXP2_COEFFICIENTS = (1.32647273e-3, 9.67151305e-3, 5.55073375e-2, 0.240222421, 0.693146978, 1.0)

i, row = hl.vars("i row")


@dataclass(frozen=True)
class Fold:
    """`result[i, row]` summarises every `width`th entry of the level before, starting at i."""

    width: int
    running: Any
    result: Any


def build(kind: str, target: Any, *, widths: Sequence[int], side_by_side: bool = False) -> Built:
    """`widths` are the numbers of summaries that a row passes through, none above its length.

    `side_by_side` picks the CPU's schedule for short rows, which needs a vector's worth of them.
    """
    logits = hl.ImageParam(hl.Float(32), 2, "logits")
    labels = hl.ImageParam(hl.Int(64), 1, "labels")
    count, batch = logits.dim(0).extent(), logits.dim(1).extent()
    single, scale, gradient, loss = hl.funcs("single scale gradient loss")

    single[i, row] = (logits[i, row], hl.f32(1))
    folds: list[Fold] = []
    summaries, entries = single, count
    for width in [*widths, 1]:
        overlaps = kind == "cpu" and width > 1
        folds.append(fold(summaries, entries, width, overlaps))
        summaries, entries = folds[-1].result, width
    peak, total = summaries[0, row][0], summaries[0, row][1]

    label = hl.clamp(hl.i32(labels[row]), 0, count - 1)
    scale[row] = 1 / total
    probability = exp_of_negative(logits[i, row] - peak) * scale[row]
    gradient[i, row] = hl.select(i == label, probability - 1, probability)
    # The difference comes first, so that a large peak cannot swallow the logarithm.
    surprise = hl.strict_float(hl.log(total) + (peak - logits[label, row]))
    loss[row] = nan_unless(hl.i64(label) == labels[row], surprise)

    for matrix in (logits, gradient.output_buffer()):
        require_shape(matrix, count, batch)
    for vector in (labels, loss.output_buffer()):
        require_shape(vector, batch)
    if kind == "gpu":
        schedule_gpu(loss, gradient, folds)
    elif side_by_side:
        schedule_short_rows(loss, gradient, scale, folds, vector_lanes(target, hl.Float(32)), count)
    else:
        lanes = vector_lanes(target, hl.Float(32))
        task_rows = hl.max(TASK_BYTES // 4 // count, 1) if kind == "cpu" else None
        schedule_vectors(loss, gradient, scale, folds, lanes, task_rows)
    return hl.Pipeline([loss, gradient]), [logits, labels]


def fold(source: Any, entries: Any, width: int, overlaps: bool) -> Fold:
    """What lies past the last entry is read from elsewhere in the row, and has no weight."""
    padded, running, result = hl.funcs(f"padded_{width} running_{width} result_{width}")
    entry = source[hl.clamp(hl.likely(i), 0, entries - 1), row]
    padded[i, row] = (entry[0], hl.select(i < entries, hl.likely(entry[1]), hl.f32(0)))

    def part_at(start: Any) -> Any:
        if not overlaps:
            return padded[start + i, row]
        # Moving a whole vector back keeps its load plain. It needs `width` entries.
        position = hl.min(hl.likely(start), entries - width) + i
        moved = source[position, row]
        unless_counted = hl.select(position >= start, moved[1], hl.f32(0))
        return moved[0], hl.select(start > entries - width, unless_counted, hl.likely(moved[1]))

    stride = width * MERGED_AT_ONCE
    step = hl.RDom([(0, (entries + stride - 1) // stride)], f"step_{width}")
    running[i, row] = (hl.f32(LOWEST), hl.f32(0))
    parts = [part_at(step.x * stride + part * width) for part in range(MERGED_AT_ONCE)]
    parts.append(running[i, row])
    peak = functools.reduce(hl.max, [part[0] for part in parts])
    terms = [part[1] * exp_of_negative(part[0] - peak) for part in parts]
    running[i, row] = (peak, functools.reduce(operator.add, terms))
    result[i, row] = running[i, row]
    return Fold(width, running, result)


def exp_of_negative(x: Any) -> Any:
    """exp(x) for x <= 0, and 0 below about -88. It needs no libm and no float-to-int conversion."""
    power = hl.max(x * hl.f32(1.4426950408889634), hl.f32(-127))
    # Adding 1.5 x 2^23 rounds to a whole number, which is left in the low bits with its bias.
    rounder = hl.f32(1.5 * 2**23 + 127)
    whole = hl.strict_float(power + rounder)
    fraction = hl.strict_float(power - (whole - rounder))
    polynomial = hl.f32(EXP2_COEFFICIENTS[0])
    for coefficient in EXP2_COEFFICIENTS[1:]:
        polynomial = polynomial * fraction + hl.f32(coefficient)
    return polynomial * hl.reinterpret(hl.Float(32), hl.reinterpret(hl.UInt(32), whole) << 23)


def nan_unless(condition: Any, value: Any) -> Any:
    """Chooses between bit patterns, since the compiler assumes that no float is NaN."""
    bits = hl.select(condition, hl.reinterpret(hl.UInt(32), value), hl.u32(QUIET_NAN_BITS))
    return hl.reinterpret(hl.Float(32), bits)


def schedule_vectors(
    loss: Any, gradient: Any, scale: Any, folds: Sequence[Fold], lanes: int, task_rows: Any
) -> None:
    """Row by row, so that the second pass finds the row in cache."""
    if task_rows is not None:
        task = hl.Var("task")
        for output in (loss, gradient):
            output.split(row, task, row, task_rows, GUARD).parallel(task)
    if lanes > 1:
        gradient.vectorize(i, 2 * lanes, GUARD)
    else:
        gradient.unroll(i, SCALARS_AT_ONCE, GUARD)
    loss.compute_with(gradient, row)
    scale.compute_at(gradient, row)
    for level in folds:
        level.running.compute_at(gradient, row).bound(i, 0, level.width)
        if level.width > 1 and lanes > 1:
            level.running.vectorize(i).update().vectorize(i)


def schedule_short_rows(
    loss: Any, gradient: Any, scale: Any, folds: Sequence[Fold], lanes: int, count: Any
) -> None:
    """The last fold and the logarithm would be most of a row's time, so each lane takes a row."""
    task, block = hl.vars("task block")
    task_blocks = hl.max(TASK_BYTES // 4 // lanes // count, 1)
    for output in (loss, gradient):
        output.split(row, block, row, lanes, hl.TailStrategy.ShiftInwards)
        output.split(block, task, block, task_blocks, GUARD).parallel(task)
    gradient.vectorize(i, lanes, GUARD)
    loss.compute_with(gradient, block).vectorize(row)
    scale.compute_at(gradient, block).vectorize(row, lanes)
    for level in folds:
        level.running.compute_at(gradient, block).bound(i, 0, level.width)
        across = (i, level.width) if level.width > 1 else (row, lanes)
        level.running.bound_extent(row, lanes).vectorize(*across).update().vectorize(*across)


def schedule_gpu(loss: Any, gradient: Any, folds: Sequence[Fold]) -> None:
    """One launch for each fold. Threads share nothing, and neighbours read neighbours."""
    for level in folds:
        level.result.compute_root().bound(i, 0, level.width)
        thread = spread_over_gpu(level.result, i, row, min(level.width, GPU_BLOCK_THREADS))
        level.running.compute_at(level.result, thread)
    short_rows = len(folds) == 1
    spread_over_gpu(gradient, i, row, 16 if short_rows else GPU_BLOCK_THREADS)
    loss.gpu_tile(row, hl.Var("thread"), GPU_BLOCK_THREADS, GUARD)
