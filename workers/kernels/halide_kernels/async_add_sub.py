"""(a + b) - c with fp16 rounding after each step."""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import (
    Built,
    require_shape,
    schedule_elementwise,
)

DROPPED_BITS = 23 - 10  # float32's fraction less fp16's


def build(kind: str, target: Any) -> Built:
    a, b, c = inputs = [hl.ImageParam(hl.Float(32), 1, name) for name in "abc"]
    i = hl.Var("i")
    output = hl.Func("output")
    output[i] = round_to_fp16(round_to_fp16(a[i] + b[i]) - c[i])

    for buffer in (*inputs, output.output_buffer()):
        require_shape(buffer, a.dim(0).extent())
    schedule_elementwise(output, kind, target)
    return hl.Pipeline(output), inputs


def round_to_fp16(value: Any) -> Any:
    """Round to nearest, ties to even, on the bits: many OpenCL devices have no fp16 type.

    Right for any sum of two fp16 values that does not overflow. Those below 2^-14 are exact.
    """
    bits = hl.reinterpret(hl.UInt(32), value)
    just_under_half = (1 << (DROPPED_BITS - 1)) - 1
    odd = (bits >> DROPPED_BITS) & 1
    rounded = ((bits + just_under_half + odd) >> DROPPED_BITS) << DROPPED_BITS
    return hl.reinterpret(hl.Float(32), rounded)
