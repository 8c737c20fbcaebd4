"""CUDA work whose duration or fault is known, on the driver alone."""

import ctypes
import time

import benchyard
from benchyard.workers.devices.cuda_stream import HOLD_PTX

NON_BLOCKING = 1
CHASED_BYTES = 2**20
CHASE_PTX = f"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry chase(.param .u64 first) {{
    .reg .u64 address, end, zero;
    .reg .pred more;
    ld.param.u64 address, [first];
    add.u64 end, address, {CHASED_BYTES};
again:
    ld.volatile.global.u64 zero, [address];
    add.u64 address, address, zero;
    add.u64 address, address, 256;
    setp.lt.u64 more, address, end;
    @more bra again;
    ret;
}}
"""
"""Each load waits for the last, so its time is the latency of wherever the data are."""


def allocate(cuda, size):
    return cuda.query("cuMemAlloc_v2", ctypes.c_uint64, ctypes.c_size_t(size))


@benchyard.benchmark(devices=["gpu"])
def spin(device, microseconds: int = 2000, way: str = "default"):
    """A kernel that watches the card's nanosecond counter."""
    cuda = device.stream
    kernel = cuda.load(HOLD_PTX.encode(), "hold")
    other = cuda.query("cuStreamCreate", ctypes.c_void_p, NON_BLOCKING)

    def launch(stream=None, share=1.0):
        cuda.launch(kernel, round(1000 * microseconds * share), stream)

    def occupy_the_host():
        until = time.perf_counter() + microseconds / 1e6
        while time.perf_counter() < until:
            pass

    def wait(stream=None):
        cuda.call("cuStreamSynchronize", stream)

    return {
        "default": launch,
        "waits": lambda: (launch(), wait()),
        "other_stream": lambda: launch(other),
        "both_streams": lambda: (launch(other), launch(share=0.1)),
        "waits_on_other": lambda: (launch(other), wait(other), launch(share=0.01)),
        "slow_launch": lambda: (launch(share=0.1), occupy_the_host()),
        "host_only": occupy_the_host,
    }[way]


@benchyard.benchmark(devices=["gpu"])
def chase(device, fault: str = "none"):
    cuda = device.stream
    kernel = cuda.load(CHASE_PTX.encode(), "chase")
    size = 2**50 if fault == "memory" else 64 * CHASED_BYTES
    zeros = allocate(cuda, size)
    cuda.call("cuMemsetD8Async", zeros, 0, ctypes.c_size_t(CHASED_BYTES), None)
    return lambda: cuda.launch(kernel, 8 if fault == "address" else zeros.value)
