"""`device.compile` with a user's Triton kernel, on the emulated GPU."""

import importlib
from dataclasses import replace

import numpy as np
import pytest

from benchyard.definition import Skipped
from benchyard.workers.devices.cpu import CpuDevice
from benchyard.workers.devices.gpu_emulated import EmulatedDevice
from tests.machine import QUICK
from tests.processes import ROOT
from tests.workers.kernels.places import on

pytestmark = on("emulated")


@pytest.fixture
def samples(device):
    return importlib.import_module("tests.workers.devices.triton_samples")


def test_a_kernel_sees_only_uploads_and_the_host_only_downloads(device, samples):
    source, output = device.wrap(np.arange(6, dtype="f4")), device.allocate(6, "f4")
    launch = device.compile(samples.scale, grid=2, num_warps=1).bind(source, output, 0.5, 6)
    source.array[...] = 10
    device.wait(launch())
    assert output.array.tolist() == [0] * 6
    device.download(output)
    assert output.array.tolist() == [1, 1.5, 2, 2.5, 3, 3.5]
    device.upload(source)
    launch()
    device.download(output)
    assert output.array.tolist() == [6] * 6


def test_a_grid_function_receives_arguments_and_constants(device, samples):
    kernel = device.compile(samples.scale, grid=lambda x: [x["count"] // x["BLOCK"]], BLOCK=2)
    values = device.wrap(np.ones(7, "i4"))
    device.submit(kernel, values, values, 3, 7)
    device.download(values)
    assert values.array.tolist() == [4] * 6 + [1]


def test_one_load_may_span_two_buffers(device, samples):
    even, odd, output = (device.wrap(np.array(x, "u2")) for x in ([1, 3], [2, 4], [0] * 4))
    device.submit(device.compile(samples.interleave, grid=1, COUNT=4), even, odd, output)
    device.download(output)
    assert output.array.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("source_size", "output_size"), [(3, 4), (4, 3)])
def test_an_access_past_a_buffer_is_an_error(device, samples, source_size, output_size):
    source, output = device.allocate(source_size, "f4"), device.allocate(output_size, "f4")
    with pytest.raises(Exception, match=r"1 of 4 addresses .* outside the kernel's buffers"):
        device.submit(device.compile(samples.scale, grid=1), source, output, 1.0, 4)


@pytest.mark.parametrize(
    ("options", "numbers", "message"),
    [
        ({"grid": 1}, (1.0,), r"scale takes \(source, output, factor, count\), but got 3"),
        ({"grid": 1}, (np.ones(1), 4), "device buffers and numbers .* got ndarray"),
        ({"grid": 1, "num_ctas": 2}, (1.0, 4), "scale has no parameter num_ctas"),
        ({"grid": (1, 2**16)}, (1.0, 4), r"grid must have .* got \(1, 65536\)"),
        ({"grid": 0}, (1.0, 4), r"grid must have .* got \(0,\)"),
        ({}, (1.0, 4), "grid"),
    ],
)
def test_bad_options_and_arguments_are_refused(device, samples, options, numbers, message):
    values = device.allocate(4, "f4")
    with pytest.raises((TypeError, ValueError), match=message):
        device.compile(samples.scale, **options).bind(values, values, *numbers)


def test_a_missing_constant_is_refused(device, samples):
    with pytest.raises(TypeError, match="interleave needs the constant COUNT"):
        device.compile(samples.interleave, grid=1)


def test_without_pocl_triton_runs_and_halide_is_skipped(device, samples):
    bare = EmulatedDevice(replace(device.spec, variables={}), 1, device.cache)
    values = bare.wrap(np.ones(4, "f4"))
    bare.submit(bare.compile(samples.scale, grid=1), values, values, 2.0, 4)
    bare.download(values)
    assert values.array.tolist() == [3] * 4
    assert bare.version() == device.spec.facts["driver"]
    with pytest.raises(Skipped, match="pocl-opencl-icd"):
        bare.load_object(None)


def test_the_cache_is_evicted_without_an_opencl_stream(device, monkeypatch):
    evictions = []
    monkeypatch.setattr(CpuDevice, "evict_cache", lambda cpu: evictions.append(cpu.spec))
    EmulatedDevice(device.spec, 1, device.cache).evict_cache()
    assert evictions == [device.spec]


def test_the_example_is_checked_and_timed_as_emulated(device, machine):
    options = ("--device", "gpu:emulated", "--param", "rows=70", *QUICK)
    (result,) = machine.json("run", ROOT / "examples/gpu/without_torch.py", *options)["results"]
    assert (result["status"], result["checked"]) == ("ok", True)
    assert result["device"]["simulated"]
    assert result["info"]["timer"] == "host"
    assert "device_time" not in result["metrics"]
