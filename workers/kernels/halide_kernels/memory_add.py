"""(w3 + x) + w2 on float32 values that may start at any byte."""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import (
    Built,
    require_shape,
    schedule_elementwise,
)

FLOAT_BYTES = 4


def build(kind: str, target: Any) -> Built:
    # Halide refuses a float buffer that is not aligned, so every buffer is one of bytes.
    x, w2, w3 = inputs = [hl.ImageParam(hl.UInt(8), 1, name) for name in ("x", "w2", "w3")]
    i = hl.Var("i")
    total, output = hl.funcs("total output")

    def value(source: Any) -> Any:
        parts = [source[FLOAT_BYTES * i + part] for part in range(FLOAT_BYTES)]
        return hl.reinterpret(hl.Float(32), hl.concat_bits(parts))

    # Without strict_float the compiler may add in another order, which rounds differently.
    total[i] = hl.reinterpret(hl.UInt(32), hl.strict_float((value(w3) + value(x)) + value(w2)))
    output[i] = hl.u8(total[i // FLOAT_BYTES] >> hl.u32(8 * (i % FLOAT_BYTES)))

    whole_floats = x.dim(0).extent() // FLOAT_BYTES * FLOAT_BYTES
    for buffer in (*inputs, output.output_buffer()):
        require_shape(buffer, whole_floats)
    schedule_elementwise(output, kind, target, per_element=FLOAT_BYTES)
    return hl.Pipeline(output), inputs
