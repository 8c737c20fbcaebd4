"""`memory_add`, `async_add_sub` and the copy probe."""

import triton
import triton.language as tl


@triton.jit
def add_weights(
    x: tl.tensor,
    w2: tl.tensor,
    w3: tl.tensor,
    output: tl.tensor,
    count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """The buffers hold bytes. Their device copies are aligned, whatever the host's offsets."""
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = index < count
    total = tl.load(w3.to(tl.pointer_type(tl.float32)) + index, mask)
    total += tl.load(x.to(tl.pointer_type(tl.float32)) + index, mask)
    total += tl.load(w2.to(tl.pointer_type(tl.float32)) + index, mask)
    tl.store(output.to(tl.pointer_type(tl.float32)) + index, total, mask)


@triton.jit
def add_and_subtract(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    result: tl.tensor,
    count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = index < count
    total = tl.load(a + index, mask).to(tl.float16) + tl.load(b + index, mask).to(tl.float16)
    tl.store(result + index, (total - tl.load(c + index, mask).to(tl.float16)).to(tl.float32), mask)


@triton.jit
def copy_words(source: tl.tensor, output: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    """Copy `count` 64-bit words."""
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = index < count
    words = tl.load(source.to(tl.pointer_type(tl.uint64)) + index, mask)
    tl.store(output.to(tl.pointer_type(tl.uint64)) + index, words, mask)
