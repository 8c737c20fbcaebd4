"""The host-to-device protocol, on every device."""

import gc
import random

import numba
import numpy as np
import pytest

from benchyard.definition import Skipped
from benchyard.workers.devices.region import Region
from tests.workers.kernels.places import parametrize_implementations


def scaling(device, extent=None):
    import halide as hl

    values, factor = hl.ImageParam(hl.Float(32), 2, "values"), hl.Param(hl.Float(32), "factor")
    x, y, lane, scaled = hl.Var("x"), hl.Var("y"), hl.Var("lane"), hl.Func("scaled")
    scaled[x, y] = values[x, y] * factor
    if extent:
        values.dim(0).set_extent(extent)
    if device.kind == "gpu":
        scaled.gpu_tile(x, lane, 32, hl.TailStrategy.GuardWithIf)
    else:
        scaled.parallel(y)
    return scaled, [values, factor]


@numba.njit
def scale(values, factor, scaled):
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            scaled[y, x] = values[y, x] * factor


def compile_scaling(device, implementation):
    return device.compile(scale) if implementation == "numba" else device.compile(*scaling(device))


each_compiler = parametrize_implementations(implementations=["numba", "halide"])


def double(values, out):
    np.multiply(values, 2, out=out)


def refuse(out):
    raise ValueError("no such luck")


@each_compiler
def test_a_kernel_sees_uploads_and_the_host_sees_downloads(device, implementation):
    kernel = compile_scaling(device, implementation)
    values = device.wrap(np.arange(6, dtype="f4").reshape(2, 3))
    out = device.allocate((2, 3), "f4")
    launch = kernel.bind(values, np.float32(0.5), out)
    for _ in range(2):
        values.array += 10
        device.upload(values)
        device.wait(launch())
        device.download(out)
        assert (out.array == values.array / 2).all()


@pytest.mark.halide
def test_a_pipeline_takes_and_gives_booleans(device):
    import halide as hl

    mask, flip = hl.ImageParam(hl.Bool(), 1, "mask"), hl.Param(hl.Bool(), "flip")
    x, flipped = hl.Var("x"), hl.Func("flipped")
    flipped[x] = mask[x] != flip
    if device.kind == "gpu":
        flipped.gpu_single_thread()
    out, given = device.allocate(2, bool), device.wrap(np.array([True, False]))
    device.submit(device.compile(flipped, [mask, flip]), given, True, out)
    device.download(out)
    assert out.array.tolist() == [False, True]


@each_compiler
def test_a_launch_keeps_its_buffers_alive(device, implementation):
    out = device.allocate((1, 3), "f4")
    kernel = compile_scaling(device, implementation)
    launch = kernel.bind(device.wrap(np.ones((1, 3), "f4")), np.float32(3), out)
    gc.collect()
    launch()
    device.download(out)
    assert out.array.tolist() == [[3, 3, 3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda f4, i4: (f4, f4), r"takes \(values, factor, scaled"),
        (lambda f4, i4: (f4, f4, f4), "factor must be a number"),
        (lambda f4, i4: (i4, 1.0, f4), "type float32 but type of the buffer passed in is int32"),
    ],
)
@pytest.mark.halide
def test_bad_arguments_raise_and_leave_the_device_usable(device, arguments, message):
    kernel = device.compile(*scaling(device))
    f4, i4 = device.allocate((1, 1), "f4"), device.allocate((1, 1), "i4")
    with pytest.raises(Exception, match=message):
        device.wait(device.submit(kernel, *arguments(f4, i4)))
    device.wait(device.submit(kernel, f4, 1.0, device.allocate((1, 1), "f4")))


@pytest.mark.parametrize(
    "array",
    [np.zeros(3, "f4, u1")["f0"], np.broadcast_to(np.float32(0), 2**32 + 1)],
    ids=["odd stride", "long"],
)
@pytest.mark.halide
def test_an_array_that_halide_cannot_describe_is_refused(array):
    from benchyard.workers.devices.halide_runtime import describe

    with pytest.raises(ValueError, match="whole elements below"):
        describe(array)


@pytest.mark.halide
def test_the_cache_tells_apart_pipelines_that_differ_only_in_a_constraint(device):
    values, out = device.allocate((1, 5), "f4"), device.allocate((1, 5), "f4")
    # One pipeline, since Halide would give a second one other names.
    scaled, inputs = scaling(device, extent=5)
    device.wait(device.submit(device.compile(scaled, inputs), values, 1, out))
    inputs[0].dim(0).set_extent(6)
    with pytest.raises(Exception, match="Constraint violated"):
        device.wait(device.submit(device.compile(scaled, inputs), values, 1, out))


@pytest.mark.halide
def test_code_in_the_cache_is_not_compiled_again(device):
    # The cache outlives the run, so the pipeline must be new.
    pipeline = scaling(device, extent=random.randrange(1, 2**30))
    before = device.compile_seconds
    device.compile(*pipeline)
    after_first = device.compile_seconds
    device.compile(*pipeline)
    assert before < after_first == device.compile_seconds


def test_a_numpy_function_runs_only_where_the_host_computes(device):
    if device.engine not in ("native", "model"):
        with pytest.raises(Skipped):
            device.compile(double)
        return
    values, out = device.wrap(np.arange(3)), device.wrap(np.zeros(3, int))
    device.submit(device.compile(double), values, out)
    device.download(out)
    assert out.array.tolist() == [0, 2, 4]
    with pytest.raises(Exception, match="no such luck"):
        device.wait(device.submit(device.compile(refuse), out))


def test_both_version_queries_answer(device):
    assert device.library_version()
    assert device.version() == device.version() != ""


@pytest.mark.parametrize("make", [Region.shared, Region.file])
def test_a_region_refuses_a_range_past_its_end(make):
    region = make(100)
    assert Region.behind(region.view(98, 2, "u1")[1:]) is region
    with pytest.raises(ValueError, match="bytes 98 to 102 lie outside"):
        region.view(98, 1, "f4")
