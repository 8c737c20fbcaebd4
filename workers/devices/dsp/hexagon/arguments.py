"""A call's arguments, as a 32-bit Hexagon takes them."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchyard.errors import Refused
from benchyard.workers.devices.dsp.device import DspBuffer
from benchyard.workers.devices.halide_compiler import Parameter
from benchyard.workers.devices.numba_backend.arguments import pack_arguments

Packed = tuple[list[int], bytes]
"""The words of a call, and what must be in the mailbox for it."""

_HALIDE_BUFFER = struct.Struct("<QIIQ4siII")
"""A `halide_buffer_t`: device, interface, host, flags, type, dimensions, dim and padding."""


def for_pipeline(signature: Sequence[Parameter], values: Sequence[Any], mailbox: int) -> Packed:
    """One word: the address of a list of addresses, each of a number or a `halide_buffer_t`."""
    from benchyard.workers.devices.halide_runtime import checked_arguments, describe

    payload = bytearray()

    def place(contents: bytes) -> int:
        address = mailbox + len(payload)
        payload.extend(contents + bytes(-len(contents) % 8))
        return address

    addresses = []
    for value in checked_arguments(signature, values, DspBuffer):
        if isinstance(value, bytes):
            contents = value
        else:
            native = describe(value.shared)
            axes = place(b"".join(map(bytes, native.dim[: native.dimensions])))
            contents = _HALIDE_BUFFER.pack(
                0, 0, value.place.address, 0, bytes(native.type), native.dimensions, axes, 0
            )
        addresses.append(place(contents))
    return [place(struct.pack(f"<{len(addresses)}I", *addresses))], bytes(payload)


def pack_numba_arguments(values: Sequence[Any], mailbox: int) -> Packed:
    """One word: the address of the argument block, which is the mailbox."""
    arrays = [value.shared if isinstance(value, DspBuffer) else value for value in values]
    addresses = [value.place.address for value in values if isinstance(value, DspBuffer)]
    return [mailbox], pack_arguments(arrays, addresses)


def for_c_function(alignment: int, values: Sequence[Any]) -> Packed:
    """A buffer is a pointer, `int` and `float` have 32 bits, and a NumPy scalar has its own."""
    words: list[int] = []
    for position, value in enumerate(values, 1):
        if isinstance(value, DspBuffer):
            words.append(_pointer(value, alignment, position))
            continue
        contents = _number(value, position).tobytes()
        # A 64-bit value starts in an even register, or at an even word of the stack.
        words += [0] * (len(words) % (len(contents) // 4))
        words += np.frombuffer(contents, np.uint32).tolist()
    return words, b""


def _pointer(buffer: DspBuffer, alignment: int, position: int) -> int:
    address: int = buffer.place.address
    if not buffer.shared.flags.c_contiguous:
        raise Refused(f"argument {position} is not contiguous, and C gets only its address")
    # An aligned load ignores the low bits of its address, and would quietly read other bytes.
    if address % (needed := max(alignment, buffer.shared.dtype.alignment)):
        raise Refused(
            f"argument {position} lies {address % needed} bytes past a multiple of {needed}; "
            "use `device.allocate`, or a lower `alignment` if the function allows it"
        )
    return address


def _number(value: Any, position: int) -> np.generic:
    if isinstance(value, np.integer | np.bool_):
        return value if value.itemsize >= 4 else np.int32(value)
    if isinstance(value, np.float32 | np.float64):
        return value
    if isinstance(value, float):
        return np.float32(value)
    if isinstance(value, int) and -(2**31) <= value < 2**32:
        return np.uint32(value % 2**32)
    raise TypeError(
        f"argument {position} must be a buffer, a 32-bit int, a float or a NumPy scalar, "
        f"not {value!r:.60}"
    )
