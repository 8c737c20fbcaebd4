"""Users' Triton kernels. Import this only after `TRITON_INTERPRET` has its value."""

import types

import triton
import triton.language as tl

settings = types.ModuleType("settings")
settings.INCREMENT = tl.constexpr(1)


@triton.jit
def add_increment(values):
    return values + settings.INCREMENT


@triton.jit
def scale(source, output, factor, count, BLOCK: tl.constexpr = 4):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + index, index < count)
    tl.store(output + index, add_increment(values * factor), index < count)


@triton.jit
def interleave(even, odd, output, COUNT: tl.constexpr):
    index = tl.arange(0, COUNT)
    tl.store(output + index, tl.load(tl.where(index % 2 == 0, even, odd) + index // 2))
