"""The loop orders of `quantized_matmul`, for each shape of product and each device."""

from dataclasses import dataclass
from typing import Any

import halide as hl

from benchyard.workers.kernels.halide_kernels.layout import GUARD, TASK_BYTES, spread_over_gpu

TILE_ROWS = 4
# Each task packs its panel of b again, which is small beside this many tiles.
TILES_IN_TASK = 128
GPU_TILE = 4
# A slice of one panel stays in registers.
GROUPS_IN_SLICE = 4
# A task's int32 sums stay in the first-level cache, and a wide b is still several tasks.
SUMS_IN_TASK, MOST_COLUMNS_IN_TASK = 8192, 2048

line, group, member, lane = hl.vars("line group member lane")
i, j, tile_i, tile_j, block, task = hl.vars("i j tile_i tile_j block task")


@dataclass(frozen=True)
class Operand:
    """A matrix as lines of k values: the rows of a, or the columns of b."""

    packed: Any
    """[member, line, group], zero past k. Lines past the edge repeat the last one."""
    sums: Any
    depth: Any
    members: int
    lines_are_contiguous: bool


def widest_panel(lanes: int) -> int:
    """AVX-512 has twice the registers."""
    return lanes * (4 if lanes >= 16 else 2)


def schedule_tile(output: Any, dot: Any, depth: Any, lanes: int, panel: int, height: int) -> None:
    """Keep a tile of the output in registers for all of k. Afterwards i and j count tiles."""
    output.tile(j, i, tile_j, tile_i, panel, height, GUARD)
    output.vectorize(tile_j, lanes).unroll(tile_j).unroll(tile_i)
    dot.bound_extent(j, panel).bound_extent(i, height).vectorize(j, lanes).unroll(j).unroll(i)
    dot.update().split(j, j, lane, lanes).reorder(depth.x, lane, j, i, depth.y).unroll(j).unroll(i)
    dot.update().atomic().vectorize(depth.x).vectorize(lane)


def schedule_column_sums(columns: Operand, lanes: int, panel: int) -> Any:
    depth = columns.depth
    update = columns.sums.update().split(line, line, lane, lanes).unroll(line)
    update.reorder(depth.x, lane, line, depth.y).atomic().vectorize(depth.x).vectorize(lane)
    return columns.sums.bound_extent(line, panel).vectorize(line)


def schedule_row_sums(rows: Operand, lanes: int) -> Any:
    """For lines that are packed contiguously. Returns the Func that stores the sums."""
    summed = rows.sums.in_()
    rows.sums.compute_at(summed, line)
    depth, outer, inner = rows.depth, hl.RVar("outer"), hl.RVar("inner")
    partial = rows.sums.update().split(depth.y, outer, inner, lanes, GUARD).rfactor(inner, lane)
    partial.compute_at(rows.sums, line).vectorize(lane)
    partial.update().reorder(depth.x, lane, outer).atomic().vectorize(depth.x).vectorize(lane)
    rows.sums.update().atomic().vectorize(inner)
    return summed


def by_rows(
    output: Any, dot: Any, rows: Operand, columns: Operand, target: Any, most_columns: int
) -> None:
    """b is packed once. A few rows of a are packed just before they meet all of it."""
    lanes = target.natural_vector_size(hl.Int(32))
    panel = min(widest_panel(lanes), most_columns)
    # A narrow tile is taller, as a multiplier needs eight sums in flight.
    height = TILE_ROWS * (2 if 2 * panel <= widest_panel(lanes) else 1)
    schedule_tile(output, dot, columns.depth, lanes, panel, height)
    dot.compute_at(output, j)

    # The packing of a transposed a goes `lanes` lines at a step.
    block_rows = height if rows.lines_are_contiguous else max(lanes, height)
    row_bytes = rows.depth.y.extent() * rows.members + 4 * output.output_buffer().dim(0).extent()
    blocks_in_task = hl.max(TASK_BYTES // (block_rows * row_bytes), 1)
    output.split(i, block, i, block_rows // height, GUARD)
    output.split(block, task, block, blocks_in_task, GUARD).parallel(task)
    pack(rows, lanes, contiguous_lines=True).compute_at(output, block).hoist_storage(output, task)
    schedule_row_sums(rows, lanes).compute_at(output, block).bound_storage(line, block_rows)

    pack(columns, lanes, contiguous_lines=False).compute_root()
    summed = columns.sums.in_().compute_root().split(line, line, lane, panel).vectorize(lane)
    schedule_column_sums(columns, lanes, panel).compute_at(summed, line)


def by_panels(
    output: Any, dot: Any, rows: Operand, columns: Operand, target: Any, threaded: bool
) -> None:
    """a is packed once. A task packs one panel of b, and takes it down many rows."""
    lanes = target.natural_vector_size(hl.Int(32))
    panel = widest_panel(lanes)
    schedule_tile(output, dot, columns.depth, lanes, panel, TILE_ROWS)
    dot.compute_at(output, i)
    output.split(i, block, i, TILES_IN_TASK, GUARD).reorder(i, j, block).fuse(j, block, task)

    pack(columns, lanes, contiguous_lines=False).compute_at(output, task).bound_extent(line, panel)
    schedule_column_sums(columns, lanes, panel).compute_at(output, task)
    a_packed = pack(rows, lanes, contiguous_lines=True).compute_root()
    summed = schedule_row_sums(rows, lanes).compute_root()

    if threaded:
        output.parallel(task)
        task_lines = hl.max(TASK_BYTES // (rows.depth.y.extent() * rows.members), lanes)
        # The packing of a transposed a goes `lanes` lines at a step.
        a_packed.parallel(line, task_lines // (1 if rows.lines_are_contiguous else lanes), GUARD)
        summed.parallel(line, task_lines, GUARD)


def by_slices(output: Any, dot: Any, rows: Operand, columns: Operand, target: Any) -> None:
    """A task goes down a wide band of b, a few rows at a time. b is at least one panel wide.

    With so few rows in a, a walk down one panel would do little but wait for memory.
    """
    lanes = target.natural_vector_size(hl.Int(32))
    panel, (n, m) = widest_panel(lanes), (output.output_buffer().dim(x).extent() for x in (0, 1))
    most_panels = hl.max(hl.min(SUMS_IN_TASK // m, MOST_COLUMNS_IN_TASK, n) // panel, 1)
    panels = (n + panel - 1) // panel
    tasks = (panels + most_panels - 1) // most_panels
    # The last band overlaps its neighbour, since a panel past the edge is read byte by byte.
    band = hl.clamp((panels + tasks - 1) // tasks, 1, most_panels) * panel
    output.split(j, task, j, band, hl.TailStrategy.ShiftInwards).split(j, j, lane, lanes)
    output.reorder(lane, j, i, task).vectorize(lane).parallel(task).never_partition([task])

    dot.compute_at(output, task).vectorize(j, lanes)
    columns.sums.compute_at(output, task).vectorize(line, lanes).update().rename(line, j)
    depth, outer, inner = columns.depth, hl.RVar("outer"), hl.RVar("inner")
    for update, others in ((dot.update(), [i]), (columns.sums.update(), [])):
        update.split(j, block, j, panel, hl.TailStrategy.RoundUp).split(j, j, lane, lanes)
        update.split(depth.y, outer, inner, GROUPS_IN_SLICE).always_partition([block])
        update.reorder(depth.x, lane, j, inner, *others, block, outer).unroll(j).unroll(inner)
        update.atomic().vectorize(depth.x).vectorize(lane)
    columns.sums.update().compute_with(dot.update(), block)
    packed = columns.packed.compute_at(dot, block).unroll(member).vectorize(line).unroll(group)
    packed.bound_extent(line, panel).bound_extent(group, GROUPS_IN_SLICE)
    pack(rows, lanes, contiguous_lines=True).compute_root()
    schedule_row_sums(rows, lanes).compute_root()


def along_k(output: Any, dot: Any, rows: Operand, columns: Operand, target: Any) -> None:
    """For a transposed b, which then need not be turned: each vector holds parts of one sum."""
    lanes = target.natural_vector_size(hl.Int(32))
    width = widest_panel(lanes) // lanes
    depth, outer, inner = columns.depth, hl.RVar("outer"), hl.RVar("inner")
    tiles_in_task = hl.max(TASK_BYTES // (width * depth.y.extent() * columns.members), 1)
    output.tile(j, i, tile_j, tile_i, width, TILE_ROWS, GUARD).vectorize(tile_j).unroll(tile_i)
    output.reorder(i, j).split(j, task, j, tiles_in_task, GUARD).parallel(task)

    partial = dot.update().split(depth.y, outer, inner, lanes, GUARD).rfactor(inner, lane)
    for func in (dot, partial):
        func.compute_at(output, i).bound_extent(j, width).bound_extent(i, TILE_ROWS)
        func.unroll(j).unroll(i).update().unroll(j).unroll(i).atomic()
    partial.reorder_storage(lane, j, i).vectorize(lane)
    partial.update().reorder(depth.x, lane, j, i, outer).vectorize(depth.x).vectorize(lane)
    dot.update().vectorize(inner)

    pack(columns, lanes, contiguous_lines=True).compute_at(output, j).hoist_storage(output, task)
    schedule_row_sums(columns, lanes).compute_at(output, j).bound_storage(line, width)
    pack(rows, lanes, contiguous_lines=True).compute_root()
    schedule_row_sums(rows, lanes).compute_root()


def pack(matrix: Operand, lanes: int, contiguous_lines: bool) -> Any:
    """Schedule the packing, and return the Func that is stored in the order asked for."""
    packed = matrix.packed
    if matrix.lines_are_contiguous:
        packed.reorder_storage(member, group, line).split(group, group, lane, lanes)
        packed.reorder(member, lane, group, line).vectorize(member).vectorize(lane)
    else:
        packed.split(line, line, lane, lanes).unroll(member).vectorize(lane)
    if matrix.lines_are_contiguous == contiguous_lines:
        return packed

    # Pack a square in the order of the source, then transpose it one whole group at a time.
    turned = packed.in_().bound(member, 0, matrix.members)
    square_line, square_group = hl.vars("square_line square_group")
    turned.tile(line, group, square_line, square_group, lanes, lanes).vectorize(member)
    if contiguous_lines:
        turned.reorder_storage(member, group, line).reorder(square_group, square_line)
    turned.reorder(group, line).unroll(square_group if contiguous_lines else square_line)
    packed.compute_at(turned, group)
    return turned


def on_gpu(output: Any, dot: Any, rows: Operand, columns: Operand) -> None:
    """A thread keeps a square in registers. Neighbouring threads read neighbouring lines."""
    depth = rows.depth
    thread = hl.Var("thread")
    output.tile(j, i, tile_j, tile_i, GPU_TILE, GPU_TILE, GUARD).unroll(tile_j).unroll(tile_i)
    dot.compute_at(output, spread_over_gpu(output, j, i, width=16))
    dot.bound_extent(j, GPU_TILE).bound_extent(i, GPU_TILE).unroll(j).unroll(i)
    dot.update().reorder(depth.x, j, i, depth.y).atomic().vectorize(depth.x).unroll(j).unroll(i)
    for matrix in (rows, columns):
        spread_over_gpu(matrix.packed.compute_root().unroll(member), line, group, width=32)
        stored = matrix.sums.in_().compute_root().gpu_tile(line, thread, 32, GUARD)
        matrix.sums.compute_at(stored, thread).update().atomic().vectorize(depth.x)
