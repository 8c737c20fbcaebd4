"""What can be known about the CUDA code without a card."""

import importlib

import pytest

pytestmark = pytest.mark.halide

PIPELINES = [
    ("quantized_matmul", {"transpose_a": False, "transpose_b": False}, "dp4a"),
    ("quantized_matmul", {"transpose_a": True, "transpose_b": True}, "dp4a"),
    ("sparse_xent", {"widths": (32768, 1024, 32)}, "fma.rn"),
    ("avg_filter", {"dtype": "uint32"}, "st.global"),
    ("avg_filter", {"dtype": "float32"}, "st.global"),
    ("memory_add", {}, "st.global"),
    ("async_add_sub", {}, "st.global"),
    ("copy", {}, "st.global.v"),
    ("multiply_add", {"arithmetic": "int8", "lanes": 256, "chains": 12}, "dp4a"),
    ("multiply_add", {"arithmetic": "float32", "lanes": 256, "chains": 12}, "fma.rn.f"),
]


@pytest.mark.parametrize(("name", "options", "instruction"), PIPELINES)
def test_a_gpu_schedule_compiles_to_ptx_that_stays_in_registers(
    name, options, instruction, tmp_path
):
    import halide as hl

    target = hl.Target("host-cuda-cuda_capability_80-no_runtime")
    module = importlib.import_module(f"benchyard.workers.kernels.halide_kernels.{name}")
    pipeline, inputs = module.build("gpu", target, **options)
    path = tmp_path / "kernel.o"
    pipeline.compile_to_object(str(path), [hl.Argument(x) for x in inputs], "kernel", target)

    code = path.read_text("latin-1")
    assert ".target sm_80" in code
    assert instruction in code
    assert ".local" not in code
    assert "atom." not in code
    # CUDA allows only 65,535 blocks along y and z.
    assert "%ctaid.y" not in code
