import reference
import torch
import triton
import triton.language as tl

import benchyard


@triton.jit
def softmax_row(logits, out, columns, width: tl.constexpr):
    column = tl.arange(0, width)
    inside, place = column < columns, tl.program_id(0) * columns + column
    row = tl.load(logits + place, mask=inside, other=float("-inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + place, powers / tl.sum(powers, axis=0), mask=inside)


# Cold, as in `triton.testing.do_bench`.
@benchyard.benchmark(params=reference.SIZES, devices=["gpu"], measure={"cache": "cold"})
def triton_softmax(rows, columns):
    host = reference.random_logits(rows, columns)
    logits = torch.from_numpy(host).to("cuda")
    out, width = torch.empty_like(logits), triton.next_power_of_2(columns)
    return benchyard.Work(
        lambda: softmax_row[(rows,)](logits, out, columns, width),
        outputs=[out],
        expect=lambda: reference.softmax(host),
        bytes=2 * host.nbytes,
    )
