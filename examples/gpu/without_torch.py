"""A Triton kernel through `device.compile`, with no PyTorch. It also runs on gpu:emulated."""

import numpy as np
import reference
import triton
import triton.language as tl

import benchyard


@triton.jit
def softmax_rows(logits, output, rows, columns, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, COLUMNS)[None, :]
    offset, mask = row * columns + column, (row < rows) & (column < columns)
    values = tl.load(logits + offset, mask, other=float("-inf"))
    exponentials = tl.exp(values - tl.max(values, 1, keep_dims=True))
    tl.store(output + offset, exponentials / tl.sum(exponentials, 1, keep_dims=True), mask)


@benchyard.benchmark(params=reference.SIZES, devices=["gpu"])
def compiled_softmax(device, rows, columns):
    logits = device.wrap(reference.random_logits(rows, columns))
    output = device.allocate((rows, columns), np.float32)
    # The interpreter runs one program at a time, so it is faster with few large ones.
    block_rows = 64 if device.engine == "emulated" else 1
    kernel = device.compile(
        softmax_rows,
        grid=triton.cdiv(rows, block_rows),
        ROWS=block_rows,
        COLUMNS=triton.next_power_of_2(columns),
        num_warps=4,
    )
    return benchyard.Work(
        kernel.bind(logits, output, rows, columns),
        upload=lambda: device.upload(logits),
        download=lambda: device.download(output),
        outputs=[output],
        expect=lambda: reference.softmax(logits.array),
        bytes=2 * logits.array.nbytes,
    )
