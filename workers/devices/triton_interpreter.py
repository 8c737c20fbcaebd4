"""Runs a Triton kernel in Triton's interpreter, on the emulated GPU's memory."""

from __future__ import annotations

from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import InterpretedFunction, TensorHandle

from benchyard.workers.devices.device import Device, Launch
from benchyard.workers.devices.gpu_memory import GpuBuffer
from benchyard.workers.devices.triton_arguments import (
    Grid,
    convert_scalar,
    infer_type,
    resolve_grid,
    split_options,
)
from benchyard.workers.devices.triton_operations import CheckedAccess, replace_operations
from benchyard.workers.devices.triton_signature import Signature


class InterpretedKernel:
    def __init__(self, device: Device, code: Any, *, grid: Grid, **options: Any) -> None:
        self._device, self._grid = device, grid
        self._signature = Signature(code, split_options(options)[0])
        if not isinstance(self._signature.function, InterpretedFunction):
            raise RuntimeError("TRITON_INTERPRET was not 1 when the kernel's module was imported")

    def bind(self, *values: Any) -> Launch:
        types = self._signature.match_types([infer_type(value) for value in values])
        named_values, constants = dict(zip(types, values, strict=True)), self._signature.constants
        run = self._signature.function[resolve_grid(self._grid, named_values | constants)]
        arguments = {name: _create_tensor(named_values[name], x.name) for name, x in types.items()}
        access = CheckedAccess([x.memory.storage for x in values if isinstance(x, GpuBuffer)])

        def launch() -> int:
            # For Halide's kernels, which are asynchronous.
            self._device.synchronize()
            # A GPU does not report overflows and NaNs, which masked lanes also produce.
            with np.errstate(all="ignore"), replace_operations(access):
                run(**arguments, **constants)
            return 0

        return launch


def _create_tensor(value: Any, type_name: str) -> Any:
    """Triton's own conversion needs a PyTorch tensor for a pointer."""
    is_pointer = type_name.startswith("*")
    data = (
        convert_scalar(value.memory.storage.ctypes.data, "u64")
        if is_pointer
        else convert_scalar(value, type_name)
    )
    triton_type = tl.str_to_ty(type_name, None)
    return tl.tensor(TensorHandle(data, triton_type), triton_type)
