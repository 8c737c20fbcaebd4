"""Each built-in's own check, in every implementation."""

import pytest

from benchyard.workers.runner.checking import verify
from tests.workers.kernels.built_ins import BUILT_INS, set_up
from tests.workers.kernels.places import everywhere


@everywhere
@pytest.mark.parametrize("name", BUILT_INS)
def test_a_built_in_passes_both_checks(device, implementation, name):
    work = set_up(name, device, implementation)
    assert verify(work, device) < 1e-5
    if work.refresh:
        work.refresh()
    assert verify(work, device, poison=0x5A) < 1e-5
