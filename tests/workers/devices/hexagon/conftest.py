import hashlib
import subprocess
from contextlib import closing

import pytest

from benchyard.workers.devices.dsp.hexagon.device import HexagonDevice
from tests import needs


@pytest.fixture
def dsp(inventory, compile_cache):
    with closing(HexagonDevice(needs.device(inventory, "hexagon"), 1, compile_cache)) as device:
        yield device


@pytest.fixture
def compile_c(inventory, compile_cache):
    def compile_c(source, flags=("-G0",)):
        path = compile_cache / f"{hashlib.sha256(f'{source}{flags}'.encode()).hexdigest()}.o"
        if not path.exists():
            command = [*needs.clang(inventory), *flags, "-x", "c", "-", "-o", path]
            subprocess.run(command, input=source, text=True, check=True)
        return path

    return compile_c


@pytest.fixture
def kernel(dsp, compile_c):
    """The function `f` of some C."""
    return lambda source, **options: dsp.link(compile_c(source), function="f", **options)
