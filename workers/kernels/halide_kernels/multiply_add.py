"""Chains of multiply-adds that touch no memory but one small operand for each step."""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import Built, require_shape
from benchyard.workers.kernels.halide_kernels.quantized_matmul import packed_types


def operand_types(kind: str, target: Any, arithmetic: str) -> tuple[Any, Any, Any, int]:
    """Of a step, a weight and a sum, and how many products one instruction adds to a lane."""
    if arithmetic == "int8":
        step, weight = packed_types(kind, target)
        return step, weight, hl.Int(32), 32 // step.bits()
    number = hl.Float(int(arithmetic.removeprefix("float")))
    return number, number, number, 1


def build(kind: str, target: Any, *, arithmetic: str, lanes: int, chains: int) -> Built:
    step_type, weight_type, sum_type, members = operand_types(kind, target, arithmetic)
    steps, weights = hl.ImageParam(step_type, 2, "steps"), hl.ImageParam(weight_type, 3, "weights")
    lane, chain, block = hl.vars("lane chain block")
    step = hl.RDom([(0, members), (0, steps.dim(1).extent())], "step")
    value, weight = steps[step.x, step.y], weights[step.x, lane, chain]
    running, sums = hl.funcs("running sums")
    running[lane, chain, block] = hl.cast(sum_type, 0)
    if arithmetic == "int8":
        running[lane, chain, block] += hl.i32(weight) * hl.i32(value)
    else:
        # The sum itself is multiplied, so no compiler can factor the weight out.
        running[lane, chain, block] = running[lane, chain, block] * weight + value
    sums[lane, chain, block] = running[lane, chain, block]

    require_shape(steps, members, steps.dim(1).extent())
    require_shape(weights, members, lanes, chains)
    require_shape(sums.output_buffer(), lanes, chains)
    for operand in (steps, weights):
        operand.dim(1).set_stride(members)
    weights.dim(2).set_stride(members * lanes)

    update = running.unroll(chain).update().reorder(step.x, lane, chain, step.y).unroll(chain)
    if members > 1:
        update.atomic().vectorize(step.x)
    if kind == "gpu":
        sums.reorder(chain, lane).unroll(chain).gpu_threads(lane).gpu_blocks(block)
        running.compute_at(sums, lane)
    else:
        sums.vectorize(lane).unroll(chain).parallel(block)
        running.compute_at(sums, block).vectorize(lane)
        update.vectorize(lane)
    return hl.Pipeline(sums), [steps, weights]
