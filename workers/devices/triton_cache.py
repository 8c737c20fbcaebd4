"""The on-disk cache of Triton's cubins. A hit on a `KernelReference` does not import Triton."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from benchyard.workers.devices.compilation import KernelReference, run_compiler
from benchyard.workers.devices.device import Device
from benchyard.workers.devices.triton_arguments import ArgumentType

if TYPE_CHECKING:
    from benchyard.workers.devices.triton_compiler import LoweredKernel

# The environment variables that change what Triton, LLVM and ptxas generate.
_COMPILER_VARIABLE_PREFIXES = ("TRITON_", "PTXAS_", "DISABLE_", "LLVM_", "MLIR_", "NVPTX_")
_COMPILER = KernelReference("triton", f"{__package__}.triton_compiler", "lower_kernel")


@dataclass(frozen=True)
class Cubin:
    image: bytes
    name: str
    thread_count: int
    shared_bytes: int
    scratch_bytes: int
    """Global memory for each program, which tensor descriptors need."""
    parameters: Mapping[str, str]
    """As in `LoweredKernel`."""


@dataclass(frozen=True)
class Specialization:
    """A kernel with everything that its machine code depends on."""

    code: Any
    constants: Mapping[str, Any]
    types: Sequence[ArgumentType]
    capability: int
    options: Mapping[str, Any]

    def lower(self) -> LoweredKernel:
        from benchyard.workers.devices.triton_compiler import lower_kernel
        from benchyard.workers.devices.triton_signature import Signature

        signature = Signature(self.code, self.constants)
        return lower_kernel(signature, self.types, self.capability, self.options)

    def write_cubin(self, path: str) -> None:
        self.lower().write_cubin(path)


def get_cubin(device: Device, specialization: Specialization) -> Cubin:
    """Return the cached cubin, after compiling it in a child process if there is none."""
    variables = sorted(
        x for x in os.environ.items() if x[0].startswith(_COMPILER_VARIABLE_PREFIXES)
    )
    write: Callable[[str], None]
    if isinstance(specialization.code, KernelReference):
        key = specialization.code.compute_digest(specialization, variables)
        write = specialization.write_cubin
    else:
        # The key is the IR. Triton's own key misses a constant that is read as `module.NAME`.
        lowered = specialization.lower()
        key, write = _COMPILER.compute_digest(lowered, variables), lowered.write_cubin
    path = device.cache / "triton" / f"{key}.kernel"
    device.build_cached(
        path, lambda x: run_compiler(partial(write, x), os.environ | {"TRITON_INTERPRET": "0"})
    )
    header, _, image = path.read_bytes().partition(b"\n")
    return Cubin(image, **json.loads(header))
