"""The Triton kernels against the reference, and the machine code that they compile to."""

import ast
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

from benchyard.workers.devices.cuda_device import CudaDevice
from benchyard.workers.devices.device import Kernel
from benchyard.workers.devices.gpu_emulated import EmulatedMemory
from benchyard.workers.devices.triton_arguments import infer_type, resolve_grid, split_options
from benchyard.workers.devices.triton_cache import Specialization
from benchyard.workers.kernels import probes
from benchyard.workers.kernels.triton_kernels import loaders
from benchyard.workers.runner.checking import verify
from tests.workers.kernels.built_ins import BUILT_INS, set_up
from tests.workers.kernels.drawn import PIPELINES, extents, hold_against_reference, rows_of, shapes
from tests.workers.kernels.places import on

MATRICES = {
    "a_min": st.integers(-300, 100),
    "b_min": st.integers(-300, 100),
    "transpose_a": st.booleans(),
    "transpose_b": st.booleans(),
}
# Small, since the interpreter takes milliseconds for each program.
SHAPES = {
    "matmul": (
        "quantized_matmul",
        shapes(m=extents(130), n=extents(130), k=extents(70), **MATRICES),
    ),
    "matmul-deep": (
        "quantized_matmul",
        shapes(m=extents(9), n=extents(9), k=extents(2100).map(lambda k: k + 127), **MATRICES),
    ),
    "matmul-tall": (
        "quantized_matmul",
        shapes(m=st.integers(500, 700), n=st.integers(60, 70), k=extents(9), **MATRICES),
    ),
    "xent-short": ("sparse_xent", rows_of(200, 0, 63)),
    "xent-medium": ("sparse_xent", rows_of(5, 63, 16_384)),
    "xent-long": ("sparse_xent", rows_of(2, 32_767, 40_000)),
    "filter": (
        "avg_filter",
        shapes(
            width=extents(20),
            height=extents(40),
            channels=extents(8),
            dtype=st.sampled_from(["uint32", "float32"]),
        ),
    ),
    "add": ("memory_add", shapes(rows=extents(40), cols=extents(60), output_offset=extents(300))),
    "add-sub": ("async_add_sub", shapes(rows=extents(40), cols=extents(60))),
}


@pytest.fixture
def card_blocks(monkeypatch):
    """Make the interpreter run the block sizes and the grids that a card gets."""
    monkeypatch.setattr(loaders, "is_interpreted", lambda device: False)


@on("emulated")
@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("blocks", ["card", "interpreter"])
def test_a_kernel_matches_the_reference_in_the_interpreter(device, name, blocks, request):
    if blocks == "card":
        request.getfixturevalue("card_blocks")
    built_in, cases = SHAPES[name]
    example_count = 5 if name in ("matmul-tall", "xent-long") else 15
    hold_against_reference(device, BUILT_INS[built_in], cases, example_count, "triton")


@on("emulated")
def test_the_large_matmul_tile_matches_the_reference(device, card_blocks, monkeypatch):
    monkeypatch.setattr(loaders, "MIN_LARGE_TILE_COUNT", 1)
    size = {"m": 131, "n": 259, "k": 130}
    assert verify(set_up("quantized_matmul", device, "triton", a_min=-9.0, **size), device) == 0


@on("emulated")
def test_a_row_longer_than_an_interpreter_block_matches_the_reference(device):
    classes = 2 * loaders.INTERPRETER_BLOCK + 1
    verify(set_up("sparse_xent", device, "triton", batch=2, classes=classes), device)


@pytest.fixture
def only_outer_programs(device, card_blocks, monkeypatch):
    """Run the first and the last program of each grid, on memory that is otherwise untouched."""
    from triton.runtime.interpreter import interpreter_builder as builder

    from benchyard.workers.devices import triton_interpreter

    def resolve_two_programs(grid, arguments):
        program_count = resolve_grid(grid, arguments)[0]
        # The interpreter calls a grid function at each launch.
        return lambda _: program_counts.append(program_count) or (2,)

    def set_program(_, x, y, z):
        builder.grid_dim = program_counts[-1], 1, 1
        builder.grid_idx = x * (program_counts[-1] - 1), 0, 0

    program_counts = []
    monkeypatch.setattr(triton_interpreter, "resolve_grid", resolve_two_programs)
    monkeypatch.setattr(type(builder), "set_grid_idx", set_program)
    monkeypatch.setattr(EmulatedMemory, "write", lambda memory, array: None)


def describe_filter(height, row_length, channels):
    options = {"height": height, "row_length": row_length, "channels": channels, "dtype": "uint32"}
    return "avg_filter", options, [(2**30, "u4"), channels, (2**30, "u4")]


def describe_xent(batch, classes):
    arguments = [(2**30, "f4"), (batch, "i8"), (batch, "f4"), (2**30, "f4")]
    return "sparse_xent", {"batch": batch, "classes": classes}, arguments


def describe_matmul(m, n, k):
    options = {"m": m, "n": n, "k": k, "transpose_a": False, "transpose_b": False}
    return "quantized_matmul", options, [(m * k, "u1"), (k * n, "u1"), 3, 5, (m * n, "i4")]


@on("emulated")
@pytest.mark.usefixtures("only_outer_programs")
@pytest.mark.parametrize(
    ("name", "options", "arguments"),
    [
        describe_filter(2**30, 1, 1),
        describe_filter(4, 2**28, 4),
        describe_filter(1, 2**30, 2**16),
        describe_xent(2**24, 2**6),
        describe_xent(2**6, 2**24),
        describe_matmul(2**22, 2**8, 2**7),
        describe_matmul(2**15, 2**15, 2**14),
        ("async_add_sub", {}, [(2**30, "f4")] * 4),
    ],
)
def test_the_largest_sizes_reach_the_last_element(device, name, options, arguments):
    values = [device.allocate(*x) if isinstance(x, tuple) else x for x in arguments]
    last_word = values[-1].memory.storage[-4:]
    last_word[...] = 0xA5
    device.submit(getattr(loaders, f"load_{name}")(device, **options), *values)
    assert last_word.tolist() != [0xA5] * 4


@pytest.mark.gpu
@on("cuda")
@pytest.mark.parametrize("name", PIPELINES)
def test_a_kernel_matches_the_reference_on_a_card(device, name):
    hold_against_reference(device, *PIPELINES[name], examples=25, implementation="triton")


class RecordingDevice(CudaDevice):
    """Collects what `TritonLauncher` would compile, and touches no driver."""

    def __init__(self):
        super().__init__(SimpleNamespace(kind="gpu", engine="cuda", index=0, name=""), 1, None)
        self.specializations = []

    def upload(self, *buffers):
        pass

    def load_triton(self, code, grid, **options):
        constants, options = split_options(options)

        def bind(*values):
            types = [infer_type(value) for value in values]
            self.specializations.append(Specialization(code, constants, types, 0, options))
            return int

        return Kernel(bind)


COMPILE_TO_PTX = """
import pickle, sys
kernels = [x.lower().compile() for x in pickle.load(sys.stdin.buffer)]
assert "torch" not in sys.modules
pickle.dump([(x.asm["ptx"], x.asm["cubin"], x.metadata.shared) for x in kernels], sys.stdout.buffer)
"""
TENSOR_CORE_INSTRUCTIONS = {
    80: r"mma\.sync\S*\.s32\.s8\.s8",
    90: r"wgmma\.mma_async\S*\.s32\.s8\.s8",
}
MIN_SHARED_BYTES_LIMIT = 99 * 1024
"""Of the cards from sm_80 on: that of sm_86 and sm_89."""


@pytest.fixture(scope="module")
def specializations():
    device = RecordingDevice()
    for name, params in [
        ("quantized_matmul", {"m": 2048, "n": 2048, "k": 256}),
        ("quantized_matmul", {"m": 3, "n": 5, "k": 7, "transpose_a": True, "transpose_b": True}),
        ("sparse_xent", {"batch": 3, "classes": 16}),
        ("sparse_xent", {"batch": 2, "classes": 100_000}),
        ("avg_filter", {"dtype": "uint32"}),
        ("avg_filter", {"dtype": "float32"}),
        ("memory_add", {"rows": 4}),
    ]:
        set_up(name, device, "triton", **params)
    set_up("async_add_sub", device, "triton", rows=16).run()
    probes.copy(device, "triton", 2**12)
    for arithmetic in ("int8", "float32"):
        probes.multiply_add(device, "triton", arithmetic)
    return device.specializations


def test_the_compiled_variants_include_every_kernel(specializations):
    trees = [ast.parse(path.read_text()) for path in Path(loaders.__file__).parent.glob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    decorated = {
        x.name
        for x in nodes
        if isinstance(x, ast.FunctionDef) and "triton.jit" in map(ast.unparse, x.decorator_list)
    }
    called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    assert decorated - called == {each.code.function for each in specializations}


@pytest.mark.parametrize("capability", [80, 90])
def test_every_kernel_compiles_to_vectorised_code(specializations, capability):
    process = subprocess.run(
        [sys.executable, "-c", COMPILE_TO_PTX],
        input=pickle.dumps([replace(each, capability=capability) for each in specializations]),
        env=os.environ | {"TRITON_INTERPRET": "0"},
        capture_output=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr.decode()
    for each, (ptx, cubin, shared_bytes) in zip(
        specializations, pickle.loads(process.stdout), strict=True
    ):
        name = each.code.function
        assert cubin.startswith(b"\x7fELF"), name
        assert f".target sm_{capability}" in ptx, name
        assert shared_bytes <= MIN_SHARED_BYTES_LIMIT, name
        uses_tensor_cores = bool(re.search(TENSOR_CORE_INSTRUCTIONS[capability], ptx))
        assert uses_tensor_cores == (name in ("multiply_packed", "accumulate_bytes")), name
        # `TritonLauncher` passes two pointers after the kernel's own arguments.
        parameters = re.search(r"\.entry \w+\((.*?)\)", ptx, re.DOTALL)[1]
        assert parameters.count(".param") == len(each.types) + 2, name
        if name == "average_strips":
            assert set(re.findall(r"\b(?:ld|st)\.global\.(\w+)", ptx)) == {"v4"}
        elif not uses_tensor_cores:
            assert re.search(r"(ld|st)\.global\.v", ptx), name
