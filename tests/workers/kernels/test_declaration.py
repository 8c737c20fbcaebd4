"""What holds for all the built-ins."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from benchyard.definition import Skipped
from benchyard.models.request import JobRequest
from benchyard.orchestrator import catalogue
from benchyard.workers.runner.checking import WrongOutput, verify
from benchyard.workers.runner.comparing import compare
from tests.workers.kernels.built_ins import BUILT_INS, get_defaults, set_up
from tests.workers.kernels.places import on

ROOT = Path(__file__).parents[3]
COMPUTING = sorted(set(BUILT_INS) - {"noop", "call_overhead"})


def imported_by(*names):
    imports = "; ".join(f"import benchyard.workers.kernels.{name}" for name in names)
    command = [sys.executable, "-c", f"import sys; {imports}; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_the_tests_cover_every_registered_built_in():
    assert sorted(catalogue.built_in_names()) == sorted(BUILT_INS)


def test_planning_imports_no_compiler_and_noop_no_numpy():
    assert not imported_by(*BUILT_INS) & {
        "numba",
        "triton",
        "halide",
        "llvmlite",
        "pydantic",
        "ray",
    }
    assert "numpy" not in imported_by("noop")


@on("native")
@pytest.mark.parametrize("name", COMPUTING)
def test_a_call_that_does_nothing_fails_the_check(device, name):
    work = set_up(name, device, "numpy")
    verify(work, device)
    work.run = lambda: None
    with pytest.raises(WrongOutput):
        verify(work, device)


@on("native")
@pytest.mark.parametrize("name", COMPUTING)
def test_inputs_follow_the_seed_and_change_on_refresh(device, name):
    work, twin, other = (set_up(name, device, "numpy", seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(work.expect(), twin.expect())
    twin.refresh()
    for different in (twin, other):
        with pytest.raises(WrongOutput):
            compare(different.expect(), work.expect(), work.rtol, work.atol)


@on("emulated")
@pytest.mark.parametrize("name", COMPUTING)
def test_numpy_is_never_timed_as_a_gpu(device, name):
    with pytest.raises(Skipped, match="numpy does not run on gpu:emulated"):
        set_up(name, device, "numpy")


def test_call_overhead_times_both_queries_and_reports_their_answers(device):
    work = BUILT_INS["call_overhead"](device)
    versions = device.library_version(), device.version()
    assert (work.phases["library"](), work.phases["rpc"]()) == versions
    assert (work.info["library_version"], work.info["device_version"]) == versions


@on("native")
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("quantized_matmul", {"m": 1500, "n": 1000, "k": 300}),
        ("sparse_xent", {"batch": 8, "classes": 250_000}),
        ("sparse_xent", {"batch": 1_000_000, "classes": 1}),
        ("avg_filter", {"width": 1000, "height": 500}),
        ("avg_filter", {"width": 500_000, "height": 1}),
        ("memory_add", {"rows": 1000, "cols": 1000, "memory": "heap"}),
        ("async_add_sub", {"rows": 1000, "cols": 500, "iterations": 3}),
    ],
)
def test_the_declared_memory_covers_set_up_and_check(device, name, params):
    tracemalloc.start()
    try:
        verify(set_up(name, device, "numpy", **params), device)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < BUILT_INS[name].memory(get_defaults(name) | params) < 3 * peak


@pytest.mark.parametrize("name", BUILT_INS)
def test_a_built_in_has_an_example_and_every_parameter_is_documented(name):
    job = JobRequest.model_validate(YAML(typ="safe").load(ROOT / f"examples/{name}.yaml"))
    [entry] = job.benchmarks
    assert entry.name == name
    assert set(entry.params).union(*entry.cases or ()) <= set(get_defaults(name))

    section = (ROOT / "docs/benchmarks.md").read_text().split(f"## {name}")[1].split("## ")[0]
    assert [key for key in get_defaults(name) if f"`{key}`" not in section] == ["seed"]
