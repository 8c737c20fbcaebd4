"""Apart from `sample_benchmarks`, so that only the cases that need Triton import it."""

import triton
import triton.language as tl


@triton.jit
def double_and_add(values, errors, output, count, BLOCK: tl.constexpr):
    index = tl.arange(0, BLOCK)
    mask = index < count
    tl.store(
        output + index, 2 * tl.load(values + index, mask) + tl.load(errors + index, mask), mask
    )
