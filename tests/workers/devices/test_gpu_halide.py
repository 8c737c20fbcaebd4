"""Halide on memory and streams that Benchyard owns."""

import time
from dataclasses import replace

import numpy as np
import pytest

from benchyard.workers.devices.cuda_device import CudaDevice
from benchyard.workers.devices.opencl_device import OpenClDevice
from benchyard.workers.runner.checking import verify
from tests.workers.kernels.built_ins import set_up
from tests.workers.kernels.places import on

pytestmark = [pytest.mark.halide, on("emulated")]


def test_the_cuda_target_is_the_newest_that_the_card_runs(device):
    spec = replace(device.spec, engine="cuda", facts={"compute_capability": 90})
    assert "cuda_capability_86" in str(CudaDevice(spec, 1, device.cache).target)


def test_the_driver_for_opencl_cards_runs_on_pocl(device):
    card = OpenClDevice(replace(device.spec, engine="opencl"), 1, device.cache)
    for name in ("avg_filter", "async_add_sub", "call_overhead"):
        assert verify(set_up(name, card, "halide"), card) == 0


def test_a_stage_without_a_gpu_schedule_is_not_overwritten_by_the_download(device):
    import halide as hl

    source, x, doubled = hl.ImageParam(hl.Int(32), 1, "source"), hl.Var("x"), hl.Func("doubled")
    doubled[x] = 2 * source[x]
    output = device.allocate(3, "i4")
    device.submit(device.compile(doubled, [source]), device.wrap(np.arange(3, dtype="i4")), output)
    device.download(output)
    assert output.array.tolist() == [0, 2, 4]


def test_opencl_events_see_the_kernel_and_not_the_hold(device):
    import halide as hl

    x, thread, root, step = hl.Var("x"), hl.Var("thread"), hl.Func("root"), hl.RDom([(0, 4000)])
    root[x] = hl.sum(hl.sqrt(hl.f32(x + step.x)))
    root.gpu_tile(x, thread, 32)
    launch, stream = device.compile(root, []).bind(device.allocate(1024, "f4")), device.stream
    launch()
    stream.synchronize()

    def between_events(call):
        stream.hold(60)
        stream.start()
        call()
        time.sleep(0.05)
        stream.stop()
        started = time.perf_counter()
        return stream.elapsed(), time.perf_counter() - started

    # The least disturbed of a few, since the emulated card shares its cores.
    pairs = [between_events(launch) for _ in range(5)]
    assert all(events <= host for events, host in pairs)
    assert max(events / host for events, host in pairs) > 0.3
    assert min(between_events(int)[0] for _ in range(3)) < min(pairs)[0] / 10

    # A call that waits for a held stream returns.
    stream.hold(0.01)
    stream.synchronize()
