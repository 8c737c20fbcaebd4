"""Users' Triton kernels that need more of the launcher than the built-ins do."""

import numpy as np
import triton
import triton.language as tl

import benchyard

SIDE = 64


@triton.jit
def scale_tile(source, output, factor, stride, term: tl.int64, SIDE: tl.constexpr):
    """A descriptor needs global scratch memory, and `stride` is compiled in because it is 1."""
    shape: tl.constexpr = (SIDE, SIDE)
    descriptor = tl.make_tensor_descriptor(source, [SIDE, SIDE], [SIDE, 1], [SIDE, SIDE])
    offset = tl.reshape(tl.arange(0, SIDE * SIDE), shape) * stride
    tl.store(output + offset, descriptor.load([0, 0]) * factor + term)


@benchyard.benchmark(devices=["gpu"])
def scale_with_descriptor(device):
    source = device.wrap(np.random.default_rng(0).random((SIDE, SIDE), np.float32))
    output = device.allocate((SIDE, SIDE), np.float32)
    launch = device.compile(scale_tile, grid=1, SIDE=SIDE).bind(source, output, 0.5, 1, 7)
    return benchyard.Work(launch, outputs=[output], expect=lambda: source.array * 0.5 + 7)
