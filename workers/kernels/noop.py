"""Nothing: the floor that the harness itself sets."""

from benchyard.work import Work
from benchyard.workers.kernels.declaration import Seed, built_in


@built_in(has_kernel=False)
def noop(seed: Seed = 0) -> Work:
    """An empty call. It returns its seed, so that it goes through the check like any other."""
    return Work(lambda: seed, expect=lambda: seed)
