"""Skips for what this machine lacks. Each names the missing thing.

Halide has no wheel for the suite's Python, so `tests/halide_environment/` builds a second
environment on first use, with Halide, Numba, NumPy, psutil, pytest and Hypothesis.

- A test that imports Halide in its own process carries `@pytest.mark.halide`, or a case of it
  `pytest.param(..., marks=pytest.mark.halide)`. It then runs in that environment, and is reported
  here like any other. Its module must be under `tests/workers/` and must not import the service.
  It can use the fixtures `inventory`, `device` and `compile_cache`, and those of its directory.
- A test that runs a job passes `needs.halide_python()` as `--python`.
"""

import platform
import shutil
from pathlib import Path

import pytest

NO_GPU = "needs a real GPU"
NO_WHEEL = "needs Halide, which has no wheel for this processor"
EXCUSED = (NO_GPU, NO_WHEEL)
"""The only reasons for which a test may skip in CI."""


def halide_python():
    """The path of an interpreter that has Halide."""
    from tests.halide_environment.building import build_environment

    if platform.machine() != "x86_64":
        pytest.skip(NO_WHEEL)
    return build_environment()


def program(name, package, path=None):
    """The program's full path."""
    found = shutil.which(name, path=path) or shutil.which(name)
    return found or pytest.skip(f"needs the program {name} (apt-get install {package})")


def device(inventory, engine):
    """The first device of an engine."""
    for spec in inventory.devices:
        if spec.engine == engine:
            return spec
    if engine in ("cuda", "opencl"):
        pytest.skip(NO_GPU)
    gap = next(x for x in inventory.gaps if x.engine == engine)
    pytest.skip(f"needs {gap.kind}:{engine}: {gap.reason}; {gap.cure}")


def file(path, package):
    if not Path(path).exists():
        pytest.skip(f"needs {path} (apt-get install {package})")


def clang(inventory):
    """The command that compiles C for the `hexagon` engine."""
    device(inventory, "hexagon")
    return [program("clang-19", "clang-19"), "--target=hexagon", "-mv66", "-mhvx", "-O2", "-c"]
