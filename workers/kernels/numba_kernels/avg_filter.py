"""A 3 x 3 average as two passes of three. The horizontal averages stay in a small buffer."""

from typing import Any

import numpy as np

from benchyard.workers.devices.numba_backend.primitives import (
    Function,
    allocate_stack,
    divide_down,
    divide_up,
    get_address,
    get_pointer,
    jit,
    prefetch,
    to_index,
)
from benchyard.workers.devices.numba_backend.simd import (
    TARGET,
    Floats,
    Vector,
    Words,
    load,
    multiply_high,
    order_stores,
    store,
    store_streaming,
)
from benchyard.workers.devices.numba_backend.thread_pool import parallel_for

SEGMENT_SAMPLES = 16384
"""The widest range of columns that one task takes."""
SLOT_SAMPLES = SEGMENT_SAMPLES + 32
BUFFER_SAMPLES = 3 * SLOT_SAMPLES
LINE_SAMPLES = 16
BLOCK_SAMPLES, MIN_BLOCK_ROWS = 6144, 16
IS_HEXAGON = TARGET.is_hexagon


def define_kernel(vector: Vector, divide_vector: Function, divide_sample: Function) -> Function:
    """Return the filter for samples of `vector.dtype`, given their divisions by three."""
    sample_type, lanes = vector.dtype, vector.lanes
    # Streaming stores are fast only if no other store comes between the parts of a cache line.
    # On Hexagon, independent vectors fill the packets.
    burst_lanes = (lanes if vector.is_float else 4 * lanes) if IS_HEXAGON else 2 * LINE_SAMPLES
    burst = Vector(sample_type, burst_lanes)

    @jit
    def average_at(inputs: Any, offset: int, value_type: Any, divide: Any) -> Any:
        """Average a vector, or one sample, at `offset` of three spans.

        With `is_fused` that is the horizontal pass: it is stored in `below`, and the result is
        its vertical average with `above` and `middle`.
        """
        (first, second, third), (above, middle, below), is_fused = inputs
        total = load(first + offset, value_type) + load(second + offset, value_type)
        average = divide(total + load(third + offset, value_type))
        if not is_fused:
            return average
        total = load(above + offset, value_type) + load(middle + offset, value_type)
        store(below + offset, average)
        return divide(total + average)

    @jit
    def average_samples(output: Any, inputs: Any, start: int, stop: int) -> None:
        for index in range(to_index(start), to_index(stop)):
            output[index] = average_at(inputs, index, sample_type, divide_sample)

    @jit
    def average_span(output: Any, inputs: Any, start: int, stop: int, access: Any) -> None:
        """Fill `output` from `start` to `stop`, and prefetch as much from `access[0]`."""
        if stop - start < lanes:
            average_samples(output, inputs, start, stop)
            return
        # The vectors at both ends overlap the aligned ones between them.
        upcoming, is_streamed = access
        offset = start + (-(get_address(output + start) >> 2) & lanes - 1)
        if offset > start:
            store(output + start, average_at(inputs, start, vector, divide_vector))
        if is_streamed and not IS_HEXAGON and stop - offset >= LINE_SAMPLES:
            while get_address(output + offset) & 4 * LINE_SAMPLES - 1:
                store(output + offset, average_at(inputs, offset, vector, divide_vector))
                offset += lanes
        for _ in range(to_index(divide_down(stop - offset, burst_lanes))):
            prefetch(upcoming + offset)
            prefetch(upcoming + (offset + LINE_SAMPLES))
            result = average_at(inputs, offset, burst, divide_vector)
            if is_streamed and not IS_HEXAGON:
                store_streaming(output + offset, result)
            else:
                store(output + offset, result)
            offset += burst_lanes
        for _ in range(to_index(divide_down(stop - offset, lanes))):
            store(output + offset, average_at(inputs, offset, vector, divide_vector))
            offset += lanes
        if offset < stop:
            store(output + (stop - lanes), average_at(inputs, stop - lanes, vector, divide_vector))

    @jit
    def average_neighbors(
        output: Any, sequence: Any, span: Any, slots: Any, is_fused: bool, access: Any
    ) -> None:
        """Average each sample in `span` with those `step` away in a sequence of `length`."""
        source, step, length = sequence
        start = span[0]
        while start < span[1]:
            has_before, has_after = start >= step, start < length - step
            stop = min(span[1], (length - step if has_after else length) if has_before else step)
            spans = source + -step * has_before, source, source + step * has_after
            average_span(output, (spans, slots, is_fused), start, stop, access)
            start = stop

    @jit
    def filter_segment(task_index: int, arguments: Any) -> None:
        """Filter a band of wide rows in a range of columns, with each row's averages in a slot."""
        image, output, height, row_length, channels, task_rows, is_streamed = arguments
        buffer = allocate_stack(sample_type, BUFFER_SAMPLES)
        segment_count = divide_up(row_length, SEGMENT_SAMPLES)
        width = divide_up(row_length, segment_count * lanes) * lanes
        band = divide_down(task_index, segment_count)
        start, top = (task_index - band * segment_count) * width, band * task_rows
        span = start, min(start + width, row_length)
        above, middle = buffer + -start, buffer + (SLOT_SAMPLES - start)
        below = middle + SLOT_SAMPLES
        for row in range(to_index(top - 1), to_index(top + 1)):
            sequence = image + max(row, 0) * row_length, channels, row_length
            slots = above, middle, below
            average_neighbors(below, sequence, span, slots, False, (image, False))
            above, middle, below = middle, below, above
        for row in range(to_index(top), to_index(min(top + task_rows, height))):
            sequence = image + min(row + 1, height - 1) * row_length, channels, row_length
            access = image + min(row + 2, height - 1) * row_length, is_streamed
            slots = above, middle, below
            average_neighbors(output + row * row_length, sequence, span, slots, True, access)
            above, middle, below = middle, below, above
        if is_streamed:
            order_stores()

    @jit
    def filter_blocks(task_index: int, arguments: Any) -> None:
        """Filter a band of narrow rows. A block of them is one sequence, so vectors span rows."""
        image, output, height, row_length, channels, task_rows, is_streamed = arguments
        buffer = allocate_stack(sample_type, BLOCK_SAMPLES)
        unused = buffer, buffer, buffer
        block_rows = divide_down(BLOCK_SAMPLES, row_length) - 2
        step = channels if row_length > channels else 0
        before, after = image + -step, image + step
        top, band_bottom = task_index * task_rows, min((task_index + 1) * task_rows, height)
        while top < band_bottom:
            bottom = min(top + block_rows, band_bottom)
            start, stop = max(top - 1, 0) * row_length, min(bottom + 1, height) * row_length
            averages = buffer + -start
            inputs = (before, image, after), unused, False
            average_span(averages, inputs, start + step, stop - step, (image, False))
            # The first and the last pixel of each row have taken a neighbour from another row.
            while start < stop:
                end = start + row_length
                average_samples(
                    averages, ((image, image, after), unused, False), start, start + step
                )
                average_samples(averages, ((before, image, image), unused, False), end - step, end)
                start = end
            span = top * row_length, bottom * row_length
            access = image + min(block_rows, height - bottom) * row_length, is_streamed
            sequence = averages, row_length, height * row_length
            average_neighbors(output, sequence, span, unused, False, access)
            top = bottom
        if is_streamed:
            order_stores()

    @jit
    def run(image: Any, channels: int, output: Any, task_rows: int, is_streamed: bool) -> None:
        """`is_streamed` writes the output past the caches."""
        height, row_length = image.shape
        pointers = get_pointer(image), get_pointer(output)
        arguments = (*pointers, height, row_length, channels, task_rows, is_streamed)
        band_count = divide_up(height, task_rows)
        if row_length * MIN_BLOCK_ROWS <= BLOCK_SAMPLES:
            parallel_for(filter_blocks, band_count, arguments)
        else:
            parallel_for(
                filter_segment, band_count * divide_up(row_length, SEGMENT_SAMPLES), arguments
            )

    return run


@jit
def divide_floats(total: Any) -> Any:
    return total * np.float32(1 / 3)


@jit
def divide_word(total: Any) -> Any:
    return np.uint32(np.uint32(total) // np.uint32(3))


@jit
def divide_words(total: Any) -> Any:
    if not IS_HEXAGON:
        return total / 3
    # HVX has no unsigned high product. Half the total, times two thirds in signed fixed point,
    # leaves a remainder of 0 to 4.
    estimate = multiply_high(total >> 1, 2**32 // 3)
    return estimate + ((total + 1 - estimate - (estimate << 1)) >> 2)


filter_float32 = define_kernel(Floats, divide_floats, divide_floats)
filter_uint32 = define_kernel(Words, divide_words, divide_word)
