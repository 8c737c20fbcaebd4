"""Where a built-in can run, and how a test reads its answer."""

import numpy as np
import pytest

from benchyard.workers.devices.device import arrays_of
from benchyard.workers.runner.checking import verify

ENGINES_BY_IMPLEMENTATION = {
    "numba": ("native", "hexagon", "model"),
    "triton": ("emulated", "cuda"),
    "halide": ("native", "hexagon", "model", "emulated", "cuda"),
    "numpy": ("native", "model"),
}


def parametrize_implementations(*, implementations=ENGINES_BY_IMPLEMENTATION, exclude=()):
    """Parametrize `device` and `implementation`, except for the engines in `exclude`."""
    cases = [
        pytest.param(
            engine,
            name,
            marks=[pytest.mark.gpu] * (engine == "cuda")
            + [pytest.mark.halide] * (name == "halide"),
        )
        for name in implementations
        for engine in ENGINES_BY_IMPLEMENTATION[name]
        if engine not in exclude
    ]
    return pytest.mark.parametrize(("device", "implementation"), cases, indirect=["device"])


everywhere = parametrize_implementations()


def on(engine):
    return pytest.mark.parametrize("device", [engine], indirect=True)


def holding(device, values, dtype):
    buffer = device.allocate(np.shape(values), dtype)
    buffer.array[...] = values
    return buffer


def checked_outputs(work, device):
    """The outputs of one call, which have also passed the benchmark's own check."""
    verify(work, device)
    return arrays_of(work.outputs)
