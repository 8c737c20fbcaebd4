"""Both passes of the 3 x 3 average in one kernel."""

import triton
import triton.language as tl


@triton.jit
def average_strips(
    image: tl.tensor,
    output: tl.tensor,
    height: tl.tensor,
    row_length: tl.tensor,
    pixel_length: tl.tensor,
    VECTOR: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """Each lane moves down one column of a strip of `ROWS` rows, and loads each row once.

    A column is `VECTOR` channels of one pixel, and the two lengths count columns. Lanes are
    numbered strip by strip, so that a narrow image fills a block too.
    """
    lane = tl.program_id(0) * LANES + tl.arange(0, LANES)[:, None]
    top, column = lane // row_length * ROWS, lane % row_length
    to_left = tl.where(column >= pixel_length, -pixel_length, 0) * VECTOR
    to_right = tl.where(column < row_length - pixel_length, pixel_length, 0) * VECTOR
    row_stride, remaining_rows = row_length * VECTOR, height - top
    offset = column * VECTOR + tl.arange(0, VECTOR)[None, :]
    # Rows outside the image repeat the edge, so no load needs a mask.
    source = image + (tl.minimum(tl.maximum(top - 1, 0), height - 1) * row_stride + offset)

    # All loads come first, since the compiler cannot move one above a store that may alias it.
    # Triton would evaluate an annotation, and has no name `tuple`.
    averages = ()  # type: tuple[tl.tensor, ...]
    for step in tl.static_range(ROWS + 2):
        total = tl.load(source + to_left) + tl.load(source) + tl.load(source + to_right)
        averages += (divide_by_three(total),)
        advances = (remaining_rows > 0) & (top > 0) if step == 0 else remaining_rows > step
        # After `tl.where`, Triton 3.9 no longer knows that the stride is a multiple of `VECTOR`.
        source += advances.to(tl.int32) * row_stride

    target = output + (top * row_stride + offset)
    for step in tl.static_range(ROWS):
        total = averages[step] + averages[step + 1] + averages[step + 2]
        tl.store(target, divide_by_three(total), remaining_rows > step)
        target += row_stride


@triton.jit
def divide_by_three(total: tl.tensor) -> tl.tensor:
    return total * (1 / 3) if total.dtype.is_floating() else total // 3
