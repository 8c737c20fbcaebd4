"""Softmax cross-entropy: one kernel for rows that fit in registers, and two for longer rows."""

import triton
import triton.language as tl

FLOAT32_MIN = tl.constexpr(-3.4028234663852886e38)


@triton.jit
def process_rows(
    logits: tl.tensor,
    labels: tl.tensor,
    loss: tl.tensor,
    gradient: tl.tensor,
    batch: tl.tensor,
    classes: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    column = tl.arange(0, COLUMNS)[None, :]
    offset, mask = row[:, None] * classes + column, (row < batch)[:, None] & (column < classes)
    values = tl.load(logits + offset, mask, other=float("-inf"))
    label = load_label(labels + row, row < batch, classes)
    label_logit = tl.load(logits + (row * classes + label), label >= 0, other=float("nan"))

    maximum = tl.max(values, 1)
    exponentials = tl.exp(values - maximum[:, None])
    total = tl.sum(exponentials, 1)
    probabilities = exponentials * tl.div_rn(1.0, total)[:, None]
    tl.store(gradient + offset, probabilities - (column == label[:, None]).to(tl.float32), mask)
    tl.store(loss + row, tl.log(total) + (maximum - label_logit), row < batch)


@triton.jit
def reduce_chunks(
    logits: tl.tensor, partials: tl.tensor, classes: tl.tensor, BLOCK: tl.constexpr
) -> None:
    """Store the maximum of each chunk, and after all of those each sum of exp(logit - maximum)."""
    program, chunk_count = tl.program_id(0), (classes + BLOCK - 1) // BLOCK
    column = program % chunk_count * BLOCK + tl.arange(0, BLOCK)
    offset = program // chunk_count * classes + column
    values = tl.load(logits + offset, column < classes, other=float("-inf"))
    # In a chunk of only -inf, subtracting the true maximum would give NaN.
    maximum = tl.maximum(tl.max(values), FLOAT32_MIN)
    tl.store(partials + program, maximum)
    tl.store(partials + tl.num_programs(0) + program, tl.sum(tl.exp(values - maximum)))


@triton.jit
def process_chunks(
    logits: tl.tensor,
    labels: tl.tensor,
    partials: tl.tensor,
    loss: tl.tensor,
    gradient: tl.tensor,
    classes: tl.tensor,
    BLOCK: tl.constexpr,
    MAX_CHUNKS: tl.constexpr,
) -> None:
    # In reverse, to start with the chunks that `reduce_chunks` left in the L2 cache.
    program, chunk_count = tl.num_programs(0) - 1 - tl.program_id(0), (classes + BLOCK - 1) // BLOCK
    row, chunk = program // chunk_count, program % chunk_count
    column = chunk * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(logits + (row * classes + column), column < classes)
    label = load_label(labels + row, row >= 0, classes)

    index = tl.arange(0, MAX_CHUNKS)
    row_partials = partials + (row * chunk_count + index)
    maxima = tl.load(row_partials, index < chunk_count, other=FLOAT32_MIN)
    sums = tl.load(row_partials + tl.num_programs(0), index < chunk_count, other=0.0)
    maximum = tl.max(maxima)
    total = tl.sum(sums * tl.exp(maxima - maximum))

    probabilities = tl.exp(values - maximum) * tl.div_rn(1.0, total)
    one_hot = (column == label).to(tl.float32)
    tl.store(gradient + (row * classes + column), probabilities - one_hot, column < classes)
    if chunk == 0:
        label_logit = tl.load(logits + (row * classes + label), label >= 0, other=float("nan"))
        tl.store(loss + row, tl.log(total) + (maximum - label_logit))


@triton.jit
def load_label(pointer: tl.tensor, mask: tl.tensor, classes: tl.tensor) -> tl.tensor:
    """Return an int32 label, or -1 for one that is masked or out of range."""
    label = tl.load(pointer, mask, other=-1)
    return tl.where((label >= 0) & (label < classes), label, -1).to(tl.int32)
