"""Other libraries' ways to compute the built-ins. None is imported until a case asks for it.

A peer's module has a function for each of its implementations of a built-in. That takes the
device and the inputs as NumPy arrays, and returns a `Work` that lacks only the reference.
Peers are registered in `implementations.LIBRARIES`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable

from benchyard.work import Work
from benchyard.workers.devices.device import Device
from benchyard.workers.kernels.declaration import require_implementation
from benchyard.workers.kernels.implementations import LIBRARIES

PEERS = {name: library for name, library in LIBRARIES.items() if library.peer_module}


def load_peer(device: Device, implementation: str, built_in: str) -> Callable[..., Work]:
    require_implementation(device, implementation)
    library = PEERS[implementation]
    module = importlib.import_module(f"{__name__}.{library.peer_module}")
    function: Callable[..., Work] = getattr(
        module, built_in + implementation.removeprefix(library.name)
    )
    return function
