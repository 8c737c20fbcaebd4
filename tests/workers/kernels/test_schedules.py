"""Halide's schedules against the reference, on shapes around each vector, tile and task size."""

import pytest
from hypothesis import strategies as st

from benchyard.workers.devices.cpu import CpuDevice
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.halide_kernels import loaders
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from tests import needs
from tests.workers.kernels.drawn import (
    PIPELINES,
    extents,
    hold_against_reference,
    shapes,
)
from tests.workers.kernels.places import on

pytestmark = pytest.mark.halide


EXAMPLE_COUNT = 40
# A Hexagon's floats are slow to emulate. They are scalar, so their loops have few edges, and all
# rows but the short ones share one pipeline.
EXAMPLES_ON_HEXAGON = {
    "xent-short": 20,
    "xent-medium": 20,
    "xent-long": 4,
    "xent-longest": 1,
    "filter-float32": 20,
    "add": 20,
    "add-sub": 15,
}
# Each operand is packed by a stage of its own, so one device is enough for this combination.
BOTH_TRANSPOSED = "matmul-both-transposed"
each_pipeline = pytest.mark.parametrize("name", [x for x in PIPELINES if x != BOTH_TRANSPOSED])


def has_avx512(target):
    return "avx512" in str(target)


def use_one_tile_width(monkeypatch):
    """Each width is a compilation, and without AVX-512 all of them give the same code."""
    monkeypatch.setattr(loaders, "TILE_COLUMNS", loaders.TILE_COLUMNS[-1:])


# dsp:model is left out: it runs the host's machine code.
@pytest.mark.parametrize(
    "device",
    ["native", "emulated", "hexagon", pytest.param("cuda", marks=pytest.mark.gpu)],
    indirect=True,
)
@each_pipeline
def test_a_schedule_agrees_with_the_reference(device, name, monkeypatch):
    if name != "matmul" or not has_avx512(device.target):
        use_one_tile_width(monkeypatch)
    counts = EXAMPLES_ON_HEXAGON if device.engine == "hexagon" else {}
    hold_against_reference(device, *PIPELINES[name], examples=counts.get(name, EXAMPLE_COUNT))


@on("native")
def test_both_operands_may_be_transposed(device, monkeypatch):
    use_one_tile_width(monkeypatch)
    hold_against_reference(device, *PIPELINES[BOTH_TRANSPOSED], examples=EXAMPLE_COUNT)


@on("native")
@pytest.mark.parametrize("dtype", ["uint32", "float32"])
def test_the_filter_is_right_on_rows_that_widen_its_step(device, dtype):
    cases = shapes(
        width=st.integers(1000, 4000), height=extents(6), channels=st.integers(2, 9), dtype=dtype
    )
    hold_against_reference(device, avg_filter, cases, examples=15)


@pytest.fixture(scope="session")
def avx2_device(inventory, compile_cache):
    import halide as hl

    host = hl.get_host_target()
    if not host.has_feature(hl.TargetFeature.AVX2):
        pytest.skip("needs a processor with AVX2")

    class Avx2Device(CpuDevice):
        # A host without AVX-512 is this target, and has compiled its pipelines already.
        target = hl.Target("x86-64-linux-sse41-avx-avx2-f16c-fma") if has_avx512(host) else host

    return Avx2Device(needs.device(inventory, "native"), 2, compile_cache)


@on("native")
@pytest.mark.parametrize("transpose_b", [False, True])
@pytest.mark.parametrize("with_avx2_alone", [False, True])
def test_a_few_rows_are_right_on_a_b_of_many_tasks(device, transpose_b, with_avx2_alone, request):
    cases = shapes(
        m=extents(32),
        n=extents(5000).map(lambda n: 64 + n),
        k=extents(700).map(lambda k: k + 255 * transpose_b),
        a_min=st.integers(-300, 100),
        b_min=st.integers(-300, 100),
        transpose_b=transpose_b,
    )
    device = request.getfixturevalue("avx2_device") if with_avx2_alone else device
    hold_against_reference(device, quantized_matmul, cases, examples=20)


@each_pipeline
def test_the_cpu_schedule_is_right_with_avx2_alone(avx2_device, name, monkeypatch):
    use_one_tile_width(monkeypatch)
    hold_against_reference(avx2_device, *PIPELINES[name], examples=EXAMPLE_COUNT)
