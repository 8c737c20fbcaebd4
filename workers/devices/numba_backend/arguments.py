"""The calling convention: a kernel's entry point takes the address of a block of 8-byte slots.

A number takes one slot. An array takes one for its address, and then its shape and its strides.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchyard.workers.devices.device import Buffer

ENTRY_SYMBOL = "kernel"
SLOT_BYTES = 8


class ArgumentType(NamedTuple):
    dtype: np.dtype[Any]
    dimension_count: int | None = None
    """None for a number."""
    is_contiguous: bool = True
    is_writable: bool = True


def get_argument_types(values: Sequence[Any]) -> tuple[ArgumentType, ...]:
    return tuple(_get_argument_type(value, index) for index, value in enumerate(values))


def _get_argument_type(value: Any, index: int) -> ArgumentType:
    if isinstance(value, Buffer):
        value = value.array
        flags = value.flags
        if not (flags.aligned and value.dtype.isnative and value.dtype.kind in "biufc"):
            raise TypeError(
                f"argument {index + 1} must be an aligned buffer of numbers in native byte order, "
                f"got dtype={value.dtype} and aligned={flags.aligned}"
            )
        return ArgumentType(value.dtype, value.ndim, flags.c_contiguous, flags.writeable)
    if not (np.isscalar(value) and (dtype := np.asarray(value).dtype).kind in "biuf"):
        raise TypeError(f"argument {index + 1} must be a buffer or a number, got {value!r:.60}")
    return ArgumentType(dtype)


def pack_arguments(values: Sequence[Any], addresses: Iterable[int]) -> bytes:
    """`addresses` has the device's address of each array in `values`."""
    remaining = iter(addresses)
    return b"".join(
        struct.pack(f"<Q{2 * value.ndim}q", next(remaining), *value.shape, *value.strides)
        if isinstance(value, np.ndarray)
        else np.asarray(value).tobytes().ljust(SLOT_BYTES, b"\0")
        for value in values
    )
