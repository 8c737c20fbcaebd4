"""How a built-in is declared: its devices, implementations and limits, and its Work."""

from __future__ import annotations

import importlib
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from benchyard.definition import Benchmark, Function, Range, skip
from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device, Kernel
from benchyard.workers.kernels.implementations import (
    LIBRARIES,
    explain_missing_library,
    explain_unsupported_engine,
)

MAX_ELEMENTS = 2**30
"""Halide indexes with int32, and a schedule rounds extents up."""

Size = Annotated[int, Range(1, MAX_ELEMENTS)]
Seed = Annotated[int, Range(0, 2**32 - 1)]
Params = Mapping[str, Any]

BUFFER_COPIES = 2
"""A buffer can take host memory twice: an emulated GPU keeps its own copy there."""


@dataclass(frozen=True)
class BuiltIn(Benchmark):
    """A benchmark whose implementations are those of `implementations.LIBRARIES`."""

    has_kernel: bool = True
    """If false, it runs whether or not its implementation's library is installed."""


def built_in(*peers: str, **options: Any) -> Callable[[Function], Benchmark]:
    implementations = ("numba", "triton", "halide", "numpy", *peers)
    devices = ("cpu", "gpu", "dsp")
    return lambda function: BuiltIn(
        function, implementations=implementations, devices=devices, **options
    )


def require_implementation(device: Device, implementation: str) -> None:
    """Skip the case unless this interpreter can run `implementation` on `device`.

    Planning checks the same, but a trial may have been planned for another node or release.
    """
    if reason := explain_unsupported_engine(implementation, device.kind, device.engine):
        skip(reason)
    if not LIBRARIES[implementation].is_installed:
        skip(explain_missing_library(implementation, sys.executable))


def limit_product(params: Params, *names: str, limit: int = MAX_ELEMENTS) -> None:
    product = math.prod(params[name] for name in names)
    if product > limit:
        raise ValueError(f"{' x '.join(names)} is {product:,}; the most is {limit:,}")


def load_kernel(
    device: Device, implementation: str, reference: Function, name: str, **options: Any
) -> Kernel:
    """Load the built-in `name`. Each implementation binds the same arguments as `reference`."""
    require_implementation(device, implementation)
    if implementation == "numpy":
        return device.compile(reference)
    kernel: Kernel = get_loader(implementation, name)(device, **options)
    return kernel


def get_loader(implementation: str, name: str) -> Function:
    """Return `load_<name>` from the `loaders` module of `implementation`."""
    module = importlib.import_module(f"{__package__}.{implementation}_kernels.loaders")
    loader: Function = getattr(module, f"load_{name}")
    return loader


def launch_work(
    device: Device, kernel: Kernel, inputs: Sequence[Any], outputs: Sequence[Buffer], **fields: Any
) -> Work:
    """One launch of a kernel. Its bytes are the least it can move: each buffer once."""
    uploaded = [each for each in inputs if isinstance(each, Buffer)]
    return Work(
        kernel.bind(*inputs, *outputs),
        outputs=outputs,
        upload=lambda: device.upload(*uploaded),
        download=lambda: device.download(*outputs),
        bytes=sum(buffer.array.nbytes for buffer in (*uploaded, *outputs)),
        **fields,
    )
