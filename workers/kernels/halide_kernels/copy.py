"""A plain copy, which a CPU makes several times over."""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import Built, require_shape, spread_over_gpu

GPU_WORDS = 4
"""A thread moves 16 bytes at once, which a card needs to fill its bus."""


def build(kind: str, target: Any) -> Built:
    source, repeats = hl.ImageParam(hl.UInt(32), 2, "source"), hl.Param(hl.Int(32), "repeats", 1)
    x, row, lane = hl.vars("x row lane")
    copied = hl.Func("copied")
    words = GPU_WORDS if kind == "gpu" else 4 * target.natural_vector_size(hl.UInt(32))
    if kind == "gpu":
        copied[x, row] = source[x, row]
        spread_over_gpu(copied.split(x, x, lane, words).vectorize(lane), x, row)
    else:
        # The last copy is the true one. The others differ, so that none can be left out.
        left = hl.RDom([(1 - repeats, repeats)], "left")
        copied[x, row] = hl.undef(hl.UInt(32))
        copied[x, row] = source[x, row] + hl.u32(left.x)
        copied.update().split(x, x, lane, words).reorder(lane, x, left.x, row)
        copied.update().vectorize(lane).parallel(row)

    width = source.dim(0).extent() // words * words
    for buffer in (source, copied.output_buffer()):
        require_shape(buffer, width, source.dim(1).extent())
        buffer.dim(1).set_stride(width)
        buffer.set_host_alignment(16)
    return hl.Pipeline(copied), [source, repeats]
