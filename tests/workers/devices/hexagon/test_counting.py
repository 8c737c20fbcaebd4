"""Packets are counted exactly, however long a kernel runs."""

import numpy as np
import pytest

from benchyard import Work
from benchyard.workers.devices.dsp.hexagon import guest
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from benchyard.workers.kernels.sparse_xent import sparse_xent
from benchyard.workers.runner.checking import verify

# By hand, so that the count is known: one packet before the loop, its own, and one to return.
LOOP = r"""
__asm__(".globl f; f: { loop0(1f, r0) }\n"
        "1: .rept %d\n { nop }\n .endr\n { %s }:endloop0\n"
        "{ jumpr r31 }");
"""


def counts(dsp, launch):
    traffic = dsp.traffic_of(launch)
    return traffic.packets, traffic.hvx_instructions


@pytest.mark.parametrize("steps", [1, 1000])
def test_a_known_loop(dsp, kernel, steps):
    launch = kernel(LOOP % (2, "v0 = vxor(v0, v0); v1 = v2")).bind(steps)
    assert counts(dsp, launch) == (3 * steps + 2, 2 * steps)


def test_a_count_beyond_32_bits(dsp, kernel):
    steps = 2**32 // 400 + 1000
    assert counts(dsp, kernel(LOOP % (399, "nop")).bind(steps)) == (400 * steps + 2, 0)


@pytest.mark.parametrize(
    ("built_in", "params"),
    [(quantized_matmul, {"m": 500, "n": 500, "k": 500}), (sparse_xent, {"batch": 5})],
)
def test_ticks_change_neither_the_count_nor_the_answer(dsp, monkeypatch, built_in, params):
    seen = set()
    for microseconds in (0, 100):
        monkeypatch.setattr(guest, "TICK_MICROSECONDS", microseconds)
        work = built_in(dsp, "numba", **params)
        verify(work, dsp)
        seen.add(counts(dsp, work.run))
    assert len(seen) == 1


def test_the_launches_of_a_call_add_up_however_many_are_queued(dsp, kernel):
    launch = kernel(LOOP % (0, "nop")).bind(8)
    assert counts(dsp, lambda: [launch() for _ in range(5000)]) == (50_000, 0)


def test_the_times_follow_from_the_count_and_the_profile(dsp, kernel):
    buffer = dsp.wrap(np.zeros(8000, np.uint8))
    work = Work(
        kernel(LOOP % (0, "nop")).bind(499_998),
        upload=lambda: dsp.upload(buffer),
        download=lambda: dsp.download(buffer),
    )
    readings = dsp.estimate(work)
    estimates = {name: x.samples[0] for name, x in readings.items() if x.estimated}
    assert readings.keys() - estimates.keys() == {"packets", "hvx_instructions", "host_time"}
    # At 500 MHz and 8 GB/s, behind a call of 370 us.
    expected = {"cycles": 500_000, "time": 1e-3, "upload": 1e-6, "download": 1e-6, "rpc": 3.7e-4}
    assert estimates == pytest.approx(expected | {"with_upload": 1.371e-3, "end_to_end": 1.372e-3})


@pytest.mark.parametrize(
    "implementation", ["numba", pytest.param("halide", marks=pytest.mark.halide)]
)
def test_the_integer_built_ins_run_on_hvx(dsp, implementation):
    for work, most_a_flop in (
        (quantized_matmul(dsp, implementation), 1 / 256),
        (avg_filter(dsp, implementation, width=512, height=16), 1 / 4),
    ):
        packets, hvx_instructions = counts(dsp, work.run)
        assert packets < most_a_flop * work.flops
        assert hvx_instructions > packets
