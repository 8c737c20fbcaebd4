"""Replacements for some operations of Triton's interpreter.

Its own loads and stores dereference any address, so a missing mask would corrupt the heap. These
check each address against the kernel's buffers. Together they also run a memory-bound kernel
several times as fast.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle, _get_np_dtype, interpreter_builder

_patch_tensor_methods = interpreter._patch_lang_tensor


class IllegalAddressError(IndexError):
    pass


class CheckedAccess:
    def __init__(self, allocations: Sequence[NDArray[np.uint8]]) -> None:
        # One buffer may be passed as two arguments.
        self._allocations = {x.ctypes.data: x for x in allocations}

    def load(self, pointers: Any, mask: Any, other: Any, *_: object, **__: object) -> Any:
        element_type = pointers.get_element_ty()
        dtype, addresses = _get_np_dtype(element_type), _select(pointers.data, mask.data)
        values = np.empty(addresses.shape, dtype)
        for elements, indices, lanes in self._resolve(addresses, dtype):
            values[lanes] = elements.take(indices, mode="wrap")
        if values.size == pointers.data.size:
            return TensorHandle(values.reshape(pointers.data.shape), element_type)
        result = np.full(pointers.data.shape, 0 if other is None else other.data, dtype)
        result[np.broadcast_to(mask.data, result.shape).astype(bool)] = values
        return TensorHandle(result, element_type)

    def store(self, pointers: Any, value: Any, mask: Any, *_: object, **__: object) -> None:
        addresses = _select(pointers.data, mask.data)
        values = _select(np.broadcast_to(value.data, pointers.data.shape), mask.data)
        for elements, indices, lanes in self._resolve(addresses, values.dtype):
            elements[indices] = values[lanes]

    def _resolve(
        self, addresses: NDArray[np.uint64], dtype: np.dtype[Any]
    ) -> Iterator[tuple[NDArray[Any], NDArray[np.int64], Any]]:
        """Yield each buffer that is accessed, the indices into it, and the lanes that have them."""
        if not addresses.size:
            return
        if int(np.bitwise_or.reduce(addresses)) % dtype.itemsize:
            raise IllegalAddressError(f"an address of a {dtype} is misaligned")
        lowest, highest, resolved_count = int(addresses.min()), int(addresses.max()), 0
        for start, memory in self._allocations.items():
            elements = memory[: len(memory) // dtype.itemsize * dtype.itemsize].view(dtype)
            end = start + elements.nbytes
            if lowest < end and start <= highest:
                is_only_buffer = start <= lowest and highest < end
                lanes = ... if is_only_buffer else (addresses >= start) & (addresses < end)
                indices = addresses[lanes] - np.uint64(start)
                indices >>= np.uint64(dtype.itemsize.bit_length() - 1)
                resolved_count += indices.size
                yield elements, indices.view(np.int64), lanes
        if resolved_count < addresses.size:
            raise IllegalAddressError(
                f"{addresses.size - resolved_count} of {addresses.size} addresses of a load or "
                "store are outside the kernel's buffers"
            )


def _select(block: NDArray[Any], mask: NDArray[Any]) -> NDArray[Any]:
    """Return the unmasked lanes as a flat array."""
    return block.ravel() if mask.all() else block[np.broadcast_to(mask, block.shape).astype(bool)]


def _splat(block_type: Any, scalar: Any) -> Any:
    """Return a view with strides of 0, for which NumPy has faster loops."""
    value = np.asarray(scalar.data.flat[0], _get_np_dtype(scalar.dtype))
    shape = [int(extent) for extent in block_type.shape]
    return TensorHandle(np.broadcast_to(value, shape), scalar.dtype.scalar)


def _add_offset(pointers: Any, offsets: Any) -> Any:
    element_bytes = max(pointers.get_element_ty().primitive_bitwidth // 8, 1)
    addresses = offsets.data.astype(np.uint64)
    addresses *= np.uint64(element_bytes)
    addresses += pointers.data
    return TensorHandle(addresses, pointers.dtype)


def _divide_unsigned(dividend: Any, divisor: Any) -> Any:
    return TensorHandle(dividend.data // divisor.data, dividend.dtype.scalar)


def _patch_tensor_index(tensor_class: Any, scope: Any) -> None:
    """Triton 3.6 calls `int` on a one-dimensional array, which NumPy 2.5 refuses."""
    _patch_tensor_methods(tensor_class, scope)
    scope.set_attr(tensor_class, "__index__", lambda tensor: int(tensor.handle.data.item()))


@contextmanager
def replace_operations(access: CheckedAccess) -> Iterator[None]:
    builder, original = vars(interpreter_builder), dict(vars(interpreter_builder))
    options = interpreter_builder.options
    builder.update(
        # It computes each overflow check, but asserts the result only in debug mode.
        options=dataclasses.replace(options, sanitize_overflow=options.debug),
        create_masked_load=access.load,
        create_masked_store=access.store,
        create_splat=_splat,
        create_addptr=_add_offset,
        create_udiv=_divide_unsigned,
    )
    interpreter._patch_lang_tensor = _patch_tensor_index
    try:
        yield
    finally:
        interpreter._patch_lang_tensor = _patch_tensor_methods
        builder.clear()
        builder.update(original)
