"""uint8 x uint8 -> int32, arranged for instructions that add a group of products to each lane.

With a' = a - 128, which fits int8, the sum of (a - offset_a)(b - offset_b) is

    sum(a' b) - offset_b sum(a') + (128 - offset_a) (sum(b) - k offset_b)

The first sum is the hot loop. The rest is one number for each row and one for each column.
Hexagon multiplies unsigned bytes, so there 0 takes the place of 128.
Both matrices are packed in every call, and that is part of the time.
"""

from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels import matmul_schedules as schedules
from benchyard.workers.kernels.halide_kernels.layout import Built, is_hexagon, require_shape
from benchyard.workers.kernels.halide_kernels.matmul_schedules import (
    Operand,
    group,
    i,
    j,
    line,
    member,
)


def build(
    kind: str,
    target: Any,
    *,
    transpose_a: bool,
    transpose_b: bool,
    by_rows: int | None = None,
    few_rows: bool = False,
) -> Built:
    """On a CPU, `by_rows` picks the schedule for a small b, and is the width of its tile.

    `few_rows` picks one for a small a, which reads b once, in the order in which it is stored.
    """
    a, b = hl.ImageParam(hl.UInt(8), 2, "a"), hl.ImageParam(hl.UInt(8), 2, "b")
    offset_a, offset_b = (hl.Param(hl.Int(32), name, 0) for name in ("offset_a", "offset_b"))
    m, k = a.dim(0 if transpose_a else 1).extent(), a.dim(1 if transpose_a else 0).extent()
    n = b.dim(1 if transpose_b else 0).extent()
    a_type, b_type = packed_types(kind, target)
    centre, total = (128, hl.i32) if a_type.is_int() else (0, hl.u32)
    members = 32 // a_type.bits()

    def padded_to(groups: int) -> Any:
        steps = (k + groups * members - 1) // (groups * members)
        return hl.RDom([(0, members), (0, steps * groups)], "depth")

    depth = row_depth = padded_to(1)
    if kind != "gpu":
        # A part of a vector is summed one byte at a time, so a row is padded to whole vectors.
        row_depth = padded_to(target.natural_vector_size(hl.Int(32)))
    if few_rows:
        depth = row_depth if transpose_b else padded_to(schedules.GROUPS_IN_SLICE)

    def operand(
        matrix: Any, lines: Any, contiguous: bool, less: int, packed_type: Any, depth: Any
    ) -> Operand:
        packed, sums = hl.funcs(f"{matrix.name()}_packed {matrix.name()}_sums")
        position = group * members + member
        at = [hl.clamp(hl.likely(position), 0, k - 1), hl.clamp(hl.likely(line), 0, lines - 1)]
        value = hl.cast(packed_type, hl.i16(matrix[at if contiguous else at[::-1]]) - less)
        packed[member, line, group] = hl.select(position < k, hl.likely(value), 0)
        packed.bound(member, 0, members)
        sums[line] = total(0)
        sums[line] += total(packed[depth.x, line, depth.y])
        return Operand(packed, sums, depth, members, contiguous)

    rows = operand(a, m, not transpose_a, centre, a_type, row_depth)
    columns = operand(b, n, transpose_b, 0, b_type, depth)

    dot, output = hl.funcs("dot output")
    dot[j, i] = total(0)
    from_a, from_b = rows.packed[depth.x, i, depth.y], columns.packed[depth.x, j, depth.y]
    dot[j, i] += total(from_b) * total(from_a)
    # Unsigned, because a term may wrap although the total fits, and signed overflow is undefined.
    row_term = hl.u32(offset_b) * hl.u32(rows.sums[i])
    centred_column = hl.u32(columns.sums[j]) - hl.u32(k) * hl.u32(offset_b)
    column_term = (centre - hl.u32(offset_a)) * centred_column
    output[j, i] = hl.i32(hl.u32(dot[j, i]) - row_term + column_term)

    require_shape(a, *((m, k) if transpose_a else (k, m)))
    require_shape(b, *((k, n) if transpose_b else (n, k)))
    require_shape(output.output_buffer(), n, m)
    if kind == "gpu":
        schedules.on_gpu(output, dot, rows, columns)
    elif few_rows and transpose_b:
        schedules.along_k(output, dot, rows, columns, target)
    elif few_rows:
        schedules.by_slices(output, dot, rows, columns, target)
    elif by_rows:
        schedules.by_rows(output, dot, rows, columns, target, by_rows)
    else:
        schedules.by_panels(output, dot, rows, columns, target, threaded=kind == "cpu")
    return hl.Pipeline(output), [a, b, offset_a, offset_b]


def packed_types(kind: str, target: Any) -> tuple[Any, Any]:
    """Bytes for VNNI, dp4a and vrmpy. Older x86 is exact only on pairs of int16."""
    if is_hexagon(target):
        return hl.UInt(8), hl.UInt(8)
    feature = hl.TargetFeature
    vnni = (feature.AVX512_Zen4, feature.AVX512_SapphireRapids)
    if kind != "gpu" and target.arch == hl.TargetArch.X86 and not target.features_any_of(vnni):
        return hl.Int(16), hl.Int(16)
    return hl.Int(8), hl.UInt(8)
