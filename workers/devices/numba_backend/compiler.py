"""Compiles a Numba kernel to an object file for the types of the arguments that it is bound to."""

from __future__ import annotations

import gc
import os
import pickle
import tempfile
import uuid
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchyard.workers.devices.compilation import KernelReference, identify_package, run_compiler
from benchyard.workers.devices.device import Device, Kernel, Launch
from benchyard.workers.devices.numba_backend.arguments import ArgumentType, get_argument_types
from benchyard.workers.devices.numba_backend.target import Target

# Numba must leave its IR unoptimised, so that no property of the host reaches the object file.
_ENVIRONMENT = {
    "NUMBA_OPT": "0",
    "NUMBA_LOOP_VECTORIZE": "0",
    "NUMBA_SLP_VECTORIZE": "0",
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_DISABLE_JIT": "0",
    "PYTHONHASHSEED": "0",
}


@dataclass(frozen=True)
class NumbaObject:
    path: Path


def specialize_on_bind(device: Device, code: Any) -> Kernel:
    """Return a kernel whose `bind` compiles and loads `code` once for each set of types."""
    kernels: dict[tuple[ArgumentType, ...], Kernel] = {}

    def bind(*arguments: Any) -> Launch:
        types = get_argument_types(arguments)
        if types not in kernels:
            kernels[types] = device.load_numba_object(compile_kernel(device, code, types))
        return kernels[types].bind(*arguments)

    return Kernel(bind)


def compile_kernel(device: Device, code: Any, types: tuple[ArgumentType, ...]) -> NumbaObject:
    """`code` is a `KernelReference` or a `numba.njit` function."""
    target = device.numba_target
    environment = dict(os.environ)
    if isinstance(code, KernelReference):
        name = code.compute_digest(types, target, identify_package("llvmlite"))
        # The object is shared with other jobs, so no job's settings may shape it.
        environment = {key: environment[key] for key in environment if not key.startswith("NUMBA_")}
        pickled_code = pickle.dumps((code, []))
    else:
        from numba.core.serialize import dumps

        from benchyard.workers.devices.numba_backend.module_state import collect_attributes

        # No key covers every module, global and overload that a function can depend on, and a
        # stale object would hide a change from a comparison.
        name = uuid.uuid4().hex
        pickled_code = dumps((code, collect_attributes(code)))
    path = device.cache / "numba" / f"{name}.o"

    def build(output: str) -> None:
        # Numba's own cache has the same weakness, so functions with `cache=True` get an empty one.
        with tempfile.TemporaryDirectory() as numba_cache:
            task = partial(_generate_object, pickled_code, types, target, output)
            run_compiler(task, environment | _ENVIRONMENT | {"NUMBA_CACHE_DIR": numba_cache})

    device.build_cached(path, build)
    return NumbaObject(path)


def _generate_object(
    pickled_code: bytes, types: tuple[ArgumentType, ...], target: Target, output: str
) -> None:
    """Run in the compiler's process."""
    gc.disable()
    from benchyard.workers.devices.numba_backend import codegen

    Path(output).write_bytes(codegen.generate_object(pickled_code, types, target))
    # Finalizing the interpreter would take a tenth of the compile time.
    os._exit(0)
