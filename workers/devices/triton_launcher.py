"""Launches a Triton kernel's cubin through the CUDA driver."""

from __future__ import annotations

import math
from ctypes import c_uint64, c_void_p
from typing import Any

from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.cuda_memory import CudaMemory
from benchyard.workers.devices.cuda_stream import CudaStream
from benchyard.workers.devices.device import Device, Launch
from benchyard.workers.devices.triton_arguments import (
    ArgumentType,
    Grid,
    convert_scalar,
    infer_type,
    resolve_grid,
    split_options,
)
from benchyard.workers.devices.triton_cache import Cubin, Specialization, get_cubin


class TritonLauncher:
    """`bind` compiles or loads the variant for the types of its arguments."""

    def __init__(
        self, device: Device, stream: CudaStream, code: Any, *, grid: Grid, **options: Any
    ) -> None:
        self._device, self._stream, self._code, self._grid = device, stream, code, grid
        self._constants, self._options = split_options(options)
        self._variants: dict[tuple[ArgumentType, ...], tuple[Cubin, c_void_p]] = {}
        if not isinstance(code, KernelReference):
            from benchyard.workers.devices.triton_signature import Signature

            self._constants = Signature(code, self._constants).constants

    def bind(self, *values: Any) -> Launch:
        cubin, function = self._load_variant(tuple(map(infer_type, values)))
        named_values = dict(zip(cubin.parameters, values, strict=True))
        grid = resolve_grid(self._grid, named_values | self._constants)
        arguments = [
            _pack_argument(named_values[name], type_name)
            for name, type_name in cubin.parameters.items()
            if type_name != "constexpr"
        ]
        scratch_bytes = cubin.scratch_bytes * math.prod(grid)
        scratch = CudaMemory(self._stream, scratch_bytes) if scratch_bytes else None
        # Triton appends two pointers: to global scratch memory, and to its profiler's.
        arguments += [bytes(c_uint64(scratch.get_handle() if scratch else 0)), bytes(c_uint64())]
        launch = self._stream.bind(
            function, grid, cubin.thread_count, cubin.shared_bytes, arguments
        )
        # Device memory is freed when its owner is collected.
        vars(launch)["owners"] = values, scratch
        return launch

    def _load_variant(self, types: tuple[ArgumentType, ...]) -> tuple[Cubin, c_void_p]:
        if isinstance(self._code, KernelReference):
            # A built-in passes as constants whatever is worth another variant.
            types = tuple(x._replace(is_one=False) if x.is_one else x for x in types)
        if types not in self._variants:
            capability = self._device.spec.facts["compute_capability"]
            cubin = get_cubin(
                self._device,
                Specialization(self._code, self._constants, types, capability, self._options),
            )
            function = self._stream.load(cubin.image, cubin.name, cubin.shared_bytes)
            self._variants[types] = cubin, function
        return self._variants[types]


def _pack_argument(value: Any, type_name: str) -> bytes:
    if type_name.startswith("*"):
        return bytes(c_uint64(value.memory.get_handle()))
    return convert_scalar(value, type_name).tobytes()
