import os
import signal
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from benchyard import Work
from benchyard.workers.devices.discovery import Inventory, discover
from benchyard.workers.devices.dsp.calibration import modelled_packets
from benchyard.workers.devices.dsp.device import DspError
from benchyard.workers.devices.dsp.estimates import Traffic
from benchyard.workers.devices.dsp.model import ModelDevice
from benchyard.workers.devices.dsp.profile import Profile
from benchyard.workers.devices.region import Region
from tests import needs


def own_pid(out):
    out[0] = os.getpid()


def wait_for_the_host(flags):
    while not flags[0]:
        time.sleep(0.001)
    flags[1] = 1


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def copy(source, out):
    out[:] = source


@pytest.fixture
def dsp(inventory, compile_cache):
    with closing(ModelDevice(needs.device(inventory, "model"), 1, compile_cache)) as device:
        yield device


def test_it_is_another_process_that_writes_into_the_callers_region(dsp):
    view = Region.file(100).view(13, 1, "i8")
    dsp.wait(dsp.submit(dsp.compile(own_pid), dsp.wrap(view)))
    assert psutil.Process(int(view[0])).ppid() == os.getpid()


def test_a_submission_returns_before_the_work_is_done(dsp):
    flags = dsp.allocate(2, "i4")
    fence = dsp.submit(dsp.compile(wait_for_the_host), flags)
    flags.array[0] = 1
    dsp.wait(fence)
    assert flags.array[1] == 1


def test_a_read_only_buffer_cannot_be_written(dsp):
    view = Region.shared(8).view(0, 1, "i8", writable=False)
    with pytest.raises(DspError, match="read-only"):
        dsp.wait(dsp.submit(dsp.compile(own_pid), dsp.wrap(view)))


def test_its_crash_is_an_error_and_not_a_hang(dsp):
    with pytest.raises(DspError, match="ended with status -9"):
        dsp.wait(dsp.submit(dsp.compile(crash)))


def test_buffers_that_are_dropped_are_unmapped_on_both_sides(dsp):
    kernel = dsp.compile(own_pid)

    def descriptors():
        out = dsp.allocate(1, "i8")
        dsp.wait(dsp.submit(kernel, out))
        return psutil.Process().num_fds(), psutil.Process(int(out.array[0])).num_fds()

    counts = [descriptors() for _ in range(50)]
    assert all(last <= early for last, early in zip(counts[-1], counts[1], strict=True))


def test_estimates_follow_the_profile(dsp):
    source, out = dsp.wrap(np.ones(1_000_000, "i4")), dsp.allocate(1_000_000, "i4")
    work = Work(
        dsp.compile(copy).bind(source, out),
        upload=lambda: dsp.upload(source),
        download=lambda: dsp.download(out),
        flops=1000,
    )
    estimates = {name: reading.samples[0] for name, reading in dsp.estimate(work).items()}
    # 8 MB at 8 GB/s, on a 500 MHz clock, behind a call of 370 us.
    expected = {"cycles": 500_000, "time": 1e-3, "upload": 5e-4, "download": 5e-4, "rpc": 3.7e-4}
    assert estimates == pytest.approx(expected | {"with_upload": 1.87e-3, "end_to_end": 2.37e-3})


def test_a_phase_costs_its_kernels_and_copies(dsp):
    source, out = dsp.allocate(1_000_000, "i4"), dsp.allocate(1_000_000, "i4")
    phases = {"pack": dsp.compile(copy).bind(source, out), "fetch": lambda: dsp.download(out)}
    estimates = dsp.estimate(Work(lambda: dsp.upload(source), phases=phases, flops=10**12))
    seconds = {name: each.samples[0] for name, each in estimates.items() if each.unit == "s"}
    assert seconds == pytest.approx({"time": 5e-4, "pack": 1.37e-3, "fetch": 5e-4})
    packing = dsp.estimate(Work(phases["pack"], upload=phases["pack"]))
    assert packing["upload"].samples == pytest.approx([1.37e-3])


def test_memory_is_waited_for_only_when_the_buffers_outgrow_local_memory():
    cycles = Profile().cycles
    assert cycles(packets=1000, moved_bytes=160_000, held_bytes=160_000) == 1000
    assert cycles(packets=1000, moved_bytes=320_000, held_bytes=320_000) == 20_000
    assert cycles(packets=30_000, moved_bytes=320_000, held_bytes=320_000) == 30_000


@pytest.mark.parametrize(
    ("element", "wider"),
    [
        ("uint8", {"macs_per_cycle": 512}),
        ("int32", {"vector_bytes": 256}),
        ("float32", {"float_lanes": 2}),
    ],
)
def test_twice_the_lanes_halve_the_modelled_arithmetic(element, wider):
    work, call = Work(print, flops=10**12), Traffic(launches=1, element_type=element)
    narrow, wide = (modelled_packets(Profile(**x), work, call) for x in ({}, wider))
    assert wide == pytest.approx(narrow / 2, rel=1e-3)


def profiles(tmp_path, engine="model", **files):
    (tmp_path / "profiles").mkdir(exist_ok=True)
    for name, text in files.items():
        (tmp_path / f"profiles/{name}.toml").write_bytes(text.encode())
    found = discover(tmp_path, {"dsp"})
    return Inventory(
        *([x for x in each if x.engine == engine] for each in (found.devices, found.gaps))
    )


def test_each_profile_is_a_device_class_by_its_values(tmp_path):
    default, fast = profiles(tmp_path, fast="clock_hz = 1e9\nvector_bytes = 64").devices
    assert fast.facts["profile"] == default.facts["profile"] | {"clock_hz": 1e9, "vector_bytes": 64}
    retyped = profiles(tmp_path, fast="\ufeffvector_bytes = 64.0\r\nclock_hz = 1_000_000_000\r\n")
    assert retyped.devices[1].device_class == fast.device_class
    assert profiles(tmp_path, fast="clock_hz = 2e9").devices[1].device_class != fast.device_class


def test_a_profile_gives_the_ceilings_and_only_a_v66_core_runs_hexagon_code(tmp_path, inventory):
    needs.device(inventory, "hexagon")
    found = profiles(tmp_path, "hexagon", fast="clock_hz = 1e9", wide="float_lanes = 32")
    assert [x.name for x in found.devices] == ["default", "fast"]
    assert found.devices[1].facts["ceilings"] == {
        "bytes_per_second": 8e9,
        "flops_per_second": 512e9,
    }
    assert "wide has other vectors" in found.gaps[0].reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clock = 1", "did you mean 'clock_hz'"),
        ("clock_hz = 0", "above 0"),
        ("clock_hz = nan", "above 0"),
        ("clock_hz = '1 GHz'", "must be a number"),
        ("vector_bytes = 0.5", "whole number"),
        ("\nclock_hz =\n", "line 2"),
    ],
)
def test_a_bad_profile_is_reported_and_not_replaced_by_the_default(tmp_path, text, message):
    inventory = profiles(tmp_path, default=text)
    assert inventory.devices == []
    assert message in inventory.gaps[0].reason
