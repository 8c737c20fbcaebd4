"""A Triton kernel's options, argument types and grid, without importing Triton."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchyard.workers.devices.gpu_memory import GpuBuffer

Grid = int | Sequence[int] | Callable[[dict[str, Any]], int | Sequence[int]]
"""A callable receives the arguments and the constants, by parameter name."""

COMPILER_OPTIONS = ("num_warps", "num_stages", "maxnreg", "enable_fp_fusion")
DIVISOR = 16
"""Triton vectorises an access only if it knows that the address is a multiple of this."""

_MAX_GRID = (2**31 - 1, 65535, 65535)
_TRITON_TYPES = {
    np.dtype(bool): "u1",
    **{
        np.dtype(f"{kind}{bits // 8}"): f"{kind}{bits}" for kind in "iu" for bits in (8, 16, 32, 64)
    },
    **{np.dtype(f"f{bits // 8}"): f"fp{bits}" for bits in (16, 32, 64)},
}
_NUMPY_TYPES = {name: dtype for dtype, name in _TRITON_TYPES.items()}


class ArgumentType(NamedTuple):
    """What a compiled kernel assumes about one argument."""

    name: str
    """As in a Triton signature: `i32`, `*fp32`."""
    is_divisible: bool = False
    is_one: bool = False


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the kernel's constants and the compiler's options."""
    constants = {name: value for name, value in options.items() if name not in COMPILER_OPTIONS}
    return constants, {name: options[name] for name in COMPILER_OPTIONS if name in options}


def infer_type(value: Any) -> ArgumentType:
    """Type a Python number as Triton does. A NumPy scalar keeps its type, unspecialised."""
    if isinstance(value, GpuBuffer):
        return ArgumentType(f"*{_get_triton_type(value.array.dtype)}", is_divisible=True)
    if isinstance(value, np.generic | bool):
        return ArgumentType(_get_triton_type(np.asarray(value).dtype))
    if isinstance(value, float):
        return ArgumentType("fp32")
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        name = "i32" if -(2**31) <= value < 2**31 else "i64" if value < 2**63 else "u64"
        return ArgumentType(name, value % DIVISOR == 0, value == 1)
    raise TypeError(
        "a Triton kernel takes device buffers and numbers of up to 64 bits, "
        f"got {type(value).__name__}"
    )


def _get_triton_type(dtype: np.dtype[Any]) -> str:
    if dtype not in _TRITON_TYPES:
        raise TypeError(f"Triton has no type for {dtype}")
    return _TRITON_TYPES[dtype]


def convert_scalar(value: Any, type_name: str) -> np.ndarray[Any, Any]:
    """Return `value` as an array with one element of the Triton type `type_name`."""
    if type_name not in _NUMPY_TYPES:
        raise TypeError(f"a scalar of type {type_name} is not supported, got {value!r}")
    return np.array([value], _NUMPY_TYPES[type_name])


def resolve_grid(grid: Grid, arguments: dict[str, Any]) -> tuple[int, ...]:
    """Return the program counts along x, y and z."""
    extents = grid(arguments) if callable(grid) else grid
    counts = tuple(map(operator.index, extents if isinstance(extents, Sequence) else [extents]))
    if not 1 <= len(counts) <= 3 or not all(
        1 <= count <= limit for count, limit in zip(counts, _MAX_GRID, strict=False)
    ):
        raise ValueError(f"grid must have 1 to 3 extents from 1 to {_MAX_GRID}, got {counts}")
    return (*counts, 1, 1)[:3]
