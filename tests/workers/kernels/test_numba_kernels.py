"""The Numba kernels against the reference, for each instruction set."""

import os
import platform
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import strategies as st

from benchyard.workers.devices import host
from benchyard.workers.devices.device import Kernel
from benchyard.workers.devices.numba_backend import target as targets
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.memory_add import memory_add
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from benchyard.workers.kernels.sparse_xent import sparse_xent
from tests import needs
from tests.workers.kernels.drawn import PIPELINES, extents, hold_against_reference, shapes
from tests.workers.kernels.numba_devices import ArmDevice, GuardedDevice
from tests.workers.kernels.places import on

RANGES = {"a_min": st.integers(-300, 100), "b_min": st.integers(-300, 100)}
TRANSPOSES = {"transpose_a": st.booleans(), "transpose_b": st.booleans()}


def draw_products(m, n, k):
    return quantized_matmul, shapes(m=m, n=n, k=k, **RANGES, **TRANSPOSES)


def draw_wide_images(dtype):
    widths = st.integers(130, 600) | st.integers(5000, 12_000)
    return avg_filter, shapes(width=widths, height=extents(70), channels=extents(4), dtype=dtype)


CASES = PIPELINES | {
    "matmul-few-rows": draw_products(extents(33), extents(5000), extents(300)),
    "matmul-few-columns": draw_products(extents(600), extents(5), extents(1500)),
    "filter-wide-uint32": draw_wide_images("uint32"),
    "filter-wide-float32": draw_wide_images("float32"),
    "filter-many-channels": (
        avg_filter,
        shapes(width=extents(3), height=extents(5), channels=extents(20_000)),
    ),
    "xent-around-a-chunk": (
        sparse_xent,
        shapes(batch=extents(5), classes=st.integers(2040, 2070) | st.integers(4090, 4115)),
    ),
}
# Emulated floats are slow.
EMULATED_EXAMPLE_COUNTS = {"xent-longest": 2, "xent-long": 6, "filter-wide-float32": 6}
BLOCK_PRODUCTS = ("matmul", "matmul-both-transposed")


def check_cases(device, name, example_count):
    hold_against_reference(device, *CASES[name], example_count, implementation="numba")


def check_emulated_cases(device, name, example_count):
    check_cases(device, name, EMULATED_EXAMPLE_COUNTS.get(name, example_count))


@pytest.fixture(scope="module")
def cpu(inventory):
    return needs.device(inventory, "native")


@pytest.fixture
def small_cache(monkeypatch):
    """All but the smallest images get streaming stores."""
    monkeypatch.setattr(host, "largest_cache_bytes", lambda _: 2**14)


@pytest.fixture(scope="module")
def host_device(cpu, compile_cache):
    with closing(GuardedDevice(cpu, compile_cache, targets.list_host_targets()[0])) as device:
        yield device


@pytest.mark.parametrize("name", CASES)
def test_this_processor(host_device, small_cache, name):
    check_cases(host_device, name, 60)


@on("hexagon")
@pytest.mark.parametrize("name", CASES)
def test_hexagon(device, name):
    check_emulated_cases(device, name, 25)


@pytest.mark.parametrize(
    ("target", "names"),
    [(targets.NEON_DOTPROD, CASES), (targets.NEON, BLOCK_PRODUCTS)],
    ids=["dotprod", "baseline"],
)
def test_arm_under_qemu(cpu, compile_cache, tmp_path, small_cache, target, names):
    device = ArmDevice(cpu, compile_cache, target, tmp_path)
    for name in names:
        check_emulated_cases(device, name, 8)


def test_the_avx512_vnni_layout_with_this_processors_instructions(cpu, compile_cache):
    """Its tiles, its 64-byte vectors and its signed operand are checked on any machine."""
    target = replace(
        targets.list_host_targets()[0],
        vector_bytes=64,
        register_count=32,
        dot_operands="u8*s8",
        dot_intrinsic=None,
    )
    with closing(GuardedDevice(cpu, compile_cache, target, threads=1)) as device:
        for name in (*BLOCK_PRODUCTS, "matmul-few-columns"):
            check_cases(device, name, 30)


@pytest.mark.parametrize("target", targets.list_host_targets(), ids=lambda target: target.name)
def test_each_instruction_set_of_this_processor(cpu, compile_cache, target):
    with closing(GuardedDevice(cpu, compile_cache, target, threads=1)) as device:
        for name in BLOCK_PRODUCTS:
            check_cases(device, name, 30)


@pytest.mark.parametrize(
    ("target", "instruction"),
    [(targets.AVX512_VNNI, r"vpdpbusd\s.*zmm"), (targets.NEON_DOTPROD, "udot")],
    ids=["avx512_vnni", "neon_dotprod"],
)
def test_the_product_uses_the_dot_product_instruction(cpu, compile_cache, target, instruction):
    paths = []

    class CompilingDevice(GuardedDevice):
        def load_numba_object(self, code):
            paths.append(code.path)
            return Kernel(lambda *_: None)

    quantized_matmul(CompilingDevice(cpu, compile_cache, target), "numba")
    disassembler = needs.program("llvm-objdump-19", "llvm-19")
    listing = subprocess.check_output([disassembler, "--disassemble", *paths], text=True)
    # A whole tile of six rows and four vectors.
    assert len(re.findall(instruction, listing)) >= 24


@on("native")
def test_a_cached_kernel_loads_without_numba(device, compile_cache):
    sparse_xent(device, "numba")
    program = f"""
import sys, pathlib
from benchyard.workers.devices.cpu import CpuDevice, discover
from benchyard.workers.kernels.sparse_xent import sparse_xent
from benchyard.workers.runner.checking import verify
cache = pathlib.Path({str(compile_cache)!r})
device = CpuDevice(next(discover(cache)), {device.threads}, cache)
verify(sparse_xent(device, "numba"), device)
print(device.compile_seconds, "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "0.0 False\n"


def test_a_jobs_numba_settings_do_not_shape_a_shared_object(cpu, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DEBUGINFO", "1")
    device = GuardedDevice(cpu, tmp_path, targets.list_host_targets()[0], threads=1)
    memory_add(device, "numba")
    (path,) = tmp_path.glob("numba/*.o")
    assert b".debug_info" not in path.read_bytes()


def test_a_threaded_call_keeps_the_callers_affinity(host_device):
    work, allowed = sparse_xent(host_device, "numba"), os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(allowed)})
        work.run()
        assert os.sched_getaffinity(0) == {min(allowed)}
    finally:
        os.sched_setaffinity(0, allowed)


def test_every_listed_target_is_of_this_architecture():
    listed = targets.list_host_targets()
    assert {target.triple.split("-")[0] for target in listed} == {platform.machine()}
    assert listed[-1] in (targets.SSE2, targets.NEON)
