"""Triton's cubins on the stand-in for NVIDIA's driver: the cache, and the launch parameters."""

import json
import os
import struct
import subprocess
import sys
import textwrap

import pytest

from tests.nvidia import build_stand_in
from tests.processes import ROOT

PRELUDE = """
import ctypes, json, os, sys
from pathlib import Path
import numpy as np
from benchyard.workers.devices.cuda_device import CudaDevice
from benchyard.workers.devices.gpu_discovery import discover

spec = next(discover(Path()))
os.environ.update(spec.variables)
device = CudaDevice(spec, 1, Path(sys.argv[1]))
driver = ctypes.CDLL("libcuda.so.1")

def get_words(name, count):
    return list((ctypes.c_uint * count).in_dll(driver, name))

def capture_launch(launch, parameter_count):
    ctypes.c_uint.in_dll(driver, "captured_count").value = parameter_count
    launch()
    return get_words("launch_shape", 7), get_words("captured_words", parameter_count)
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("nvidia"))


@pytest.fixture
def run_script(stand_in, tmp_path):
    """Returns the script's variable `result`."""

    def run(script):
        program = f"{PRELUDE}{textwrap.dedent(script)}\nprint(json.dumps(result))"
        process = subprocess.run(
            [sys.executable, "-c", program, tmp_path / "cache"],
            cwd=ROOT,
            env=os.environ | stand_in | {"HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert process.returncode == 0, process.stderr
        assert not (tmp_path / ".triton").exists()
        return json.loads(process.stdout)

    return run


def test_a_built_in_compiles_once_and_imports_no_compiler(run_script):
    script = """
        from benchyard.workers.kernels.quantized_matmul import quantized_matmul

        work = quantized_matmul(device, "triton", m=2048, n=2048, k=16, a_min=-255.0)
        shape, words = capture_launch(work.run, 9)
        imported = sys.modules.keys() & {"triton", "torch", "halide", "llvmlite"}
        result = shape, words, sorted(imported), device.compile_seconds > 0
        """
    first, second = run_script(script), run_script(script)
    shape, words, imported, has_compiled = second
    assert (first[0], first[2:]) == (shape, [[], True])
    assert (imported, has_compiled) == ([], False)
    # The stand-in refuses this much shared memory unless the limit was raised.
    assert shape[-1] > 48 * 1024
    assert words[3:] == [2048, 2048, 16, 16, 128, 0]


def test_a_users_kernel_gets_its_grid_and_arguments(run_script):
    (shape, words), (_, words_for_one), pointers = run_script(
        """
        from tests.workers.devices.triton_samples import scale

        buffers = device.allocate(9, "f4"), device.allocate(9, "f4")
        kernel = device.compile(scale, grid=lambda x: (x["count"], x["BLOCK"]), num_warps=2)
        result = (
            capture_launch(kernel.bind(*buffers, 0.5, 9), 6),
            capture_launch(kernel.bind(*buffers, 1, 9), 5),
            [buffer.memory.get_handle() % 2**32 for buffer in buffers],
        )
        """
    )
    assert shape == [9, 4, 1, 64, 1, 1, 0]
    assert words == [*pointers, *struct.unpack("I", struct.pack("f", 0.5)), 9, 0, 0]
    # As in Triton's own launcher, an integer 1 is compiled in.
    assert words_for_one == [*pointers, 9, 0, 0]


def test_the_key_of_a_users_kernel_covers_what_its_code_depends_on(run_script):
    compiled = run_script(
        """
        import triton.language as tl
        from benchyard.workers.devices import triton_cache
        from tests.workers.devices import triton_samples as samples

        # In this process, which has imported Triton already.
        triton_cache.run_compiler = lambda task, environment: task()
        result = {}

        def bind(label, dtype="f4", count=9, **options):
            before, values = device.compile_seconds, device.allocate(16, dtype)
            device.compile(samples.scale, grid=1, **options).bind(values, values, 0.5, count)
            result[label] = device.compile_seconds > before

        bind("first")
        bind("same")
        bind("argument value", count=10)
        bind("divisibility", count=16)
        bind("element type", dtype="f8")
        bind("constant", BLOCK=8)
        bind("option", num_warps=1)
        samples.settings.INCREMENT = tl.constexpr(2)
        bind("module attribute in a called function")
        os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
        bind("environment")
        spec.facts["compute_capability"] = 80
        bind("capability")
        """
    )
    assert [label for label, value in compiled.items() if not value] == ["same", "argument value"]


def test_the_route_through_ir_gives_the_code_of_triton_compile(run_script):
    ours, theirs = run_script(
        """
        import triton
        from triton.backends.compiler import GPUTarget
        from benchyard.workers.devices.triton_arguments import infer_type
        from benchyard.workers.devices.triton_cache import Specialization
        from tests.workers.devices.triton_samples import scale

        os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
        types = [infer_type(x) for x in (*[device.allocate(1, "f4")] * 2, 0.5, 32)]
        ours = Specialization(scale, {"BLOCK": 512}, types, 90, {}).lower().compile()
        signature = dict(zip(scale.arg_names, ["*fp32", "*fp32", "fp32", "i32", "constexpr"]))
        attributes = {(index,): [["tt.divisibility", 16]] for index in (0, 1, 3)}
        source = triton.compiler.ASTSource(scale, signature, {"BLOCK": 512}, attributes)
        os.environ["TRITON_CACHE_DIR"] = sys.argv[1]
        result = ours.asm["ptx"], triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
        """
    )
    assert ours == theirs


def test_buffers_round_trip_and_freed_memory_is_reused(run_script):
    values, version, allocation_counts, remaining_bytes = run_script(
        """
        counts = []
        for index in range(3):
            buffer = device.wrap(np.arange(1000) + index)
            device.upload(buffer)
            buffer.array[...] = 0
            device.download(buffer)
            values = buffer.array[:2].tolist()
            del buffer
            counts += get_words("allocation_count", 1)
        device.stream.release_unused_memory()
        remaining_bytes = device.stream.allocated_bytes()
        result = values, device.version(), counts, remaining_bytes
        """
    )
    assert (values, version) == ([2, 3], "580.1")
    assert (allocation_counts, remaining_bytes) == ([1, 1, 1], 0)
