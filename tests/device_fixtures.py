"""Fixtures that open devices in the test's own process. They import nothing of the service."""

import pkgutil

import pytest

from tests import needs
from tests.processes import PERSISTENT_CACHE

ENGINES = ["native", "emulated", "hexagon", "model", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture(scope="session")
def compile_cache(tmp_path_factory):
    """Compiled code is keyed by its source, so all runs and processes share it."""
    cache = tmp_path_factory.mktemp("cache")
    for name in ("numba", "triton", "halide", "hexagon", "pocl", "bytecode"):
        (PERSISTENT_CACHE / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(PERSISTENT_CACHE / name)
    return cache


@pytest.fixture(scope="session")
def open_devices():
    """Tests take turns with them, and opening one again would load its kernels again."""
    by_engine = {}
    yield by_engine
    for opened in by_engine.values():
        opened.close()


@pytest.fixture(scope="session", params=ENGINES)
def device(request, inventory, compile_cache, open_devices):
    """Each device, opened in the test's own process."""
    spec = needs.device(inventory, request.param)
    # PoCL compiles sooner if it does not vectorise across a work group.
    pocl = {"POCL_CACHE_DIR": f"{compile_cache}/pocl", "POCL_WORK_GROUP_METHOD": "loops"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (spec.variables | pocl).items():
            patch.setenv(name, value)
        if spec.engine not in open_devices:
            driver = pkgutil.resolve_name(spec.driver)
            open_devices[spec.engine] = driver(spec, len(spec.cores), compile_cache)
        yield open_devices[spec.engine]
