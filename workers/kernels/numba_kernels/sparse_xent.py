"""Softmax cross-entropy with one exponential for each logit.

The first pass stores exp(logit - peak) in the gradient, where `peak` is the maximum of a chunk of
the row. The second pass scales each chunk by exp(peak - the row's maximum) / the row's total.
"""

import math
from typing import Any

import numpy as np
from numba import types

from benchyard.workers.devices.numba_backend.primitives import (
    allocate_stack,
    divide_down,
    divide_up,
    drop_literal,
    get_pointer,
    jit,
    prefetch,
    to_index,
)
from benchyard.workers.devices.numba_backend.simd import (
    FLOAT_LANES,
    FloatBits,
    Floats,
    broadcast,
    convert_to_floats,
    gather,
    get_first_lane,
    get_lane_indices,
    load,
    maximum,
    multiply_add,
    reduce_add,
    reduce_maximum,
    reinterpret,
    scatter,
    select,
    store,
)
from benchyard.workers.devices.numba_backend.thread_pool import parallel_for
from benchyard.workers.kernels.numba_kernels.limits import CHUNK_CLASSES

LOWEST = float(np.finfo(np.float32).min)
LOG2_E, LN_2 = math.log2(math.e), math.log(2)
# Adding 1.5 x 2^23 rounds to an integer, and leaves it in the low bits with the exponent's bias.
ROUNDER = 1.5 * 2**23 + 127
SQRT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))
# (2^x - 1) / x for |x| <= 0.5, lowest power first. 2^x has a relative error of 2e-7.
EXP2_COEFFICIENTS = (0.69314718056, 0.24022349038, 0.05550381014, 0.00966636852, 0.00133813025)

MAX_CHUNKS = 2**24 // CHUNK_CLASSES + FLOAT_LANES
MAX_NARROW_CLASSES = max(FLOAT_LANES, 12)
NARROW_FLOATS = MAX_NARROW_CLASSES * FLOAT_LANES


@jit
def compute_exp(x: Any) -> Any:
    """Return exp(x) for x <= 0, and 0 below about -88."""
    power = maximum(x * LOG2_E, -127)
    whole = power + ROUNDER
    fraction = power - (whole - ROUNDER)
    c1, c2, c3, c4, c5 = EXP2_COEFFICIENTS
    polynomial = multiply_add(multiply_add(fraction, c5, c4), fraction, c3)
    polynomial = multiply_add(multiply_add(polynomial, fraction, c2), fraction, c1)
    scale = reinterpret(reinterpret(whole, FloatBits) << 23, Floats)
    return multiply_add(polynomial, fraction, 1) * scale


@jit
def compute_log(x: Any) -> Any:
    """Return log(x) for a positive normal x, as 2 atanh((m - 1) / (m + 1)) of its mantissa m."""
    bits = reinterpret(x, FloatBits)
    exponent = (bits - SQRT_HALF_BITS) >> 23
    mantissa = reinterpret(bits - (exponent << 23), Floats)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = multiply_add(
        multiply_add(multiply_add(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2
    )
    return multiply_add(convert_to_floats(exponent), LN_2, series * ratio)


@jit
def exponentiate(logits: Any, output: Any, count: int) -> tuple[Any, Any]:
    """Store exp(logit - peak) for at least a vector of logits. Return the peak and the sum."""
    last = count - FLOAT_LANES
    peaks = maximum(load(logits + last, Floats), LOWEST)
    other_peaks = peaks
    pair_count = divide_down(count, 2 * FLOAT_LANES)
    for index in range(to_index(pair_count)):
        peaks = maximum(load(logits + 2 * index * FLOAT_LANES, Floats), peaks)
        other_peaks = maximum(load(logits + (2 * index + 1) * FLOAT_LANES, Floats), other_peaks)
    peaks = maximum(load(logits + min(2 * pair_count * FLOAT_LANES, last), Floats), peaks)
    peak = reduce_maximum(maximum(peaks, other_peaks))

    totals = broadcast(0, Floats)
    vector_count = divide_down(count, FLOAT_LANES)
    for index in range(to_index(vector_count)):
        offset = index * FLOAT_LANES
        prefetch(logits + (offset + CHUNK_CLASSES))
        terms = compute_exp(load(logits + offset, Floats) - peak)
        store(output + offset, terms)
        totals += terms
    remainder = count - vector_count * FLOAT_LANES
    if remainder:
        # This vector overlaps the one before it.
        terms = compute_exp(load(logits + last, Floats) - peak)
        store(output + last, terms)
        totals += select(get_lane_indices(FloatBits) >= FLOAT_LANES - remainder, terms, 0)
    return peak, reduce_add(totals)


@jit
def scale_in_place(values: Any, count: int, factor: Any) -> None:
    last = load(values + (count - FLOAT_LANES), Floats) * factor
    for index in range(to_index(divide_down(count - 1, FLOAT_LANES))):
        store(values + index * FLOAT_LANES, load(values + index * FLOAT_LANES, Floats) * factor)
    store(values + (count - FLOAT_LANES), last)


@jit
def apply_label(tensors: Any, row: int, peak: Any, log_total: Any) -> None:
    logits, labels, loss, gradient, classes = tensors
    label = labels[row]
    if np.uint64(label) < np.uint64(classes):
        # The difference comes first, so that a large peak cannot absorb the logarithm.
        loss[row] = log_total + (peak - logits[row * classes + label])
        gradient[row * classes + label] -= np.float32(1)
    else:
        loss[row] = np.nan


@jit
def get_pointers(logits: Any, labels: Any, loss: Any, gradient: Any) -> Any:
    pointers = get_pointer(logits), get_pointer(labels), get_pointer(loss), get_pointer(gradient)
    return (*pointers, logits.shape[1])


@jit
def run_narrow_group(tensors: Any, first_row: int, row_count: int) -> None:
    """Give each row a lane, for rows of up to `MAX_NARROW_CLASSES`."""
    logits, _, _, gradient, classes = tensors
    columns = allocate_stack(types.float32, NARROW_FLOATS)
    peaks = allocate_stack(types.float32, FLOAT_LANES)
    log_totals = allocate_stack(types.float32, FLOAT_LANES)
    lane_offsets = get_lane_indices(FloatBits)
    row_offsets = select(lane_offsets < row_count, lane_offsets, 0) * classes
    peak, total = broadcast(LOWEST, Floats), broadcast(0, Floats)
    start = first_row * classes
    for column in range(to_index(classes)):
        values = gather(logits + (start + column), row_offsets)
        store(columns + column * FLOAT_LANES, values)
        peak = maximum(values, peak)
    for column in range(to_index(classes)):
        terms = compute_exp(load(columns + column * FLOAT_LANES, Floats) - peak)
        store(columns + column * FLOAT_LANES, terms)
        total += terms
    factor = 1 / total
    for column in range(to_index(classes)):
        probabilities = load(columns + column * FLOAT_LANES, Floats) * factor
        scatter(gradient + (start + column), row_offsets, probabilities)
    store(peaks, peak)
    store(log_totals, compute_log(total))
    for lane in range(to_index(row_count)):
        apply_label(tensors, first_row + lane, peaks[lane], log_totals[lane])


@jit
def run_short_group(tensors: Any, first_row: int, row_count: int) -> None:
    """For rows of one chunk. They share one vector for their divisions and logarithms."""
    logits, _, _, gradient, classes = tensors
    peaks = allocate_stack(types.float32, FLOAT_LANES)
    factors = allocate_stack(types.float32, FLOAT_LANES)
    totals = allocate_stack(types.float32, FLOAT_LANES)
    store(totals, broadcast(1, Floats))
    for lane in range(to_index(row_count)):
        start = (first_row + lane) * classes
        peaks[lane], totals[lane] = exponentiate(logits + start, gradient + start, classes)
    store(factors, 1 / load(totals, Floats))
    store(totals, compute_log(load(totals, Floats)))
    for lane in range(to_index(row_count)):
        scale_in_place(gradient + (first_row + lane) * classes, classes, factors[lane])
        apply_label(tensors, first_row + lane, peaks[lane], totals[lane])


@jit
def run_row_groups(task_index: int, arguments: Any) -> None:
    tensors, batch, task_rows = arguments
    start = task_index * task_rows
    stop = min(start + task_rows, batch)
    for group in range(to_index(divide_up(stop - start, FLOAT_LANES))):
        first_row = start + group * FLOAT_LANES
        row_count = min(stop - first_row, FLOAT_LANES)
        if tensors[4] <= MAX_NARROW_CLASSES:
            run_narrow_group(tensors, first_row, row_count)
        else:
            run_short_group(tensors, first_row, row_count)


@jit
def run_short_rows(logits: Any, labels: Any, loss: Any, gradient: Any, task_rows: int) -> None:
    """For rows of up to `CHUNK_CLASSES`."""
    tensors, batch = get_pointers(logits, labels, loss, gradient), len(logits)
    parallel_for(run_row_groups, divide_up(batch, task_rows), (tensors, batch, task_rows))


@jit
def count_chunks(classes: int) -> Any:
    """A remainder that is shorter than a vector joins the last chunk."""
    return divide_up(classes - FLOAT_LANES + 1, CHUNK_CLASSES)


@jit
def locate_chunk(classes: int, row: int, chunk: int) -> tuple[int, int]:
    """Return the index of the chunk's first logit, and its length."""
    remaining = classes - chunk * CHUNK_CLASSES
    length = remaining if remaining < CHUNK_CLASSES + FLOAT_LANES else CHUNK_CLASSES
    return row * classes + chunk * CHUNK_CLASSES, length


@jit
def exponentiate_chunks(task_index: int, arguments: Any) -> None:
    (logits, _, _, gradient, classes), row, task_chunks, peaks, totals = arguments
    stop = min((task_index + 1) * task_chunks, count_chunks(classes))
    for chunk in range(to_index(task_index * task_chunks), to_index(stop)):
        start, length = locate_chunk(classes, row, chunk)
        peaks[chunk], totals[chunk] = exponentiate(logits + start, gradient + start, length)


@jit
def merge_chunks(arguments: Any) -> tuple[Any, Any]:
    """Replace each chunk's peak by its factor. Return the row's peak and the log of its total."""
    tensors, _, _, peaks, totals = arguments
    chunk_count = count_chunks(tensors[4])
    store(peaks + chunk_count, broadcast(LOWEST, Floats))
    store(totals + chunk_count, broadcast(0, Floats))
    vector_count = to_index(divide_up(chunk_count, FLOAT_LANES))
    row_peaks, row_totals = broadcast(LOWEST, Floats), broadcast(0, Floats)
    for index in range(vector_count):
        row_peaks = maximum(load(peaks + index * FLOAT_LANES, Floats), row_peaks)
    peak = reduce_maximum(row_peaks)
    for index in range(vector_count):
        weights = compute_exp(load(peaks + index * FLOAT_LANES, Floats) - peak)
        store(peaks + index * FLOAT_LANES, weights)
        row_totals = multiply_add(weights, load(totals + index * FLOAT_LANES, Floats), row_totals)
    total = reduce_add(row_totals)
    scale_in_place(peaks, vector_count * FLOAT_LANES, np.float32(1) / total)
    return peak, get_first_lane(compute_log(broadcast(total, Floats)))


@jit
def scale_chunks(task_index: int, arguments: Any) -> None:
    (_, _, _, gradient, classes), row, task_chunks, factors, _ = arguments
    stop = min((task_index + 1) * task_chunks, count_chunks(classes))
    # The chunks that were written last are still in the cache.
    for index in range(to_index(stop - task_index * task_chunks)):
        chunk = stop - 1 - index
        start, length = locate_chunk(classes, row, chunk)
        scale_in_place(gradient + start, length, factors[chunk])


@jit
def run_whole_rows(task_index: int, arguments: Any) -> None:
    tensors, batch, task_rows = arguments
    peaks = allocate_stack(types.float32, MAX_CHUNKS)
    totals = allocate_stack(types.float32, MAX_CHUNKS)
    stop = min((task_index + 1) * task_rows, batch)
    for row in range(task_index * task_rows, stop):
        row_arguments = tensors, row, drop_literal(MAX_CHUNKS), peaks, totals
        exponentiate_chunks(drop_literal(0), row_arguments)
        peak, log_total = merge_chunks(row_arguments)
        scale_chunks(drop_literal(0), row_arguments)
        apply_label(tensors, row, peak, log_total)


@jit
def run_long_rows(
    logits: Any,
    labels: Any,
    loss: Any,
    gradient: Any,
    task_rows: int,
    split_row_count: int,
    thread_count: int,
) -> None:
    """Each of the last `split_row_count` rows is split between the threads."""
    tensors = get_pointers(logits, labels, loss, gradient)
    whole_count = len(logits) - split_row_count
    parallel_for(
        run_whole_rows, divide_up(whole_count, task_rows), (tensors, whole_count, task_rows)
    )

    peaks = allocate_stack(types.float32, MAX_CHUNKS)
    totals = allocate_stack(types.float32, MAX_CHUNKS)
    for row in range(whole_count, len(logits)):
        task_chunks = divide_up(count_chunks(tensors[4]), thread_count)
        row_arguments = tensors, row, task_chunks, peaks, totals
        parallel_for(exponentiate_chunks, thread_count, row_arguments)
        peak, log_total = merge_chunks(row_arguments)
        parallel_for(scale_chunks, thread_count, row_arguments)
        apply_label(tensors, row, peak, log_total)
