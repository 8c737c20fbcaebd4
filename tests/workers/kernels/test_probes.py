"""The kernels that measure a device's ceilings."""

from benchyard.workers.kernels.probes import copy, multiply_add
from benchyard.workers.runner.checking import verify
from tests.workers.kernels.places import parametrize_implementations


@parametrize_implementations(exclude=["hexagon", "model"])
def test_the_probes_do_the_work_that_they_declare(device, implementation):
    verify(copy(device, implementation, 2**20), device)
    # Doubles are optional in OpenCL.
    has_doubles = (device.engine, implementation) != ("emulated", "halide")
    for arithmetic in ("int8", "float32", *["float64"] * has_doubles):
        assert verify(multiply_add(device, implementation, arithmetic), device) == 0
