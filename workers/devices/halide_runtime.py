"""Loads Halide's object files and calls them. The structures are those of HalideRuntime.h."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_int32, c_uint8, c_uint16, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from benchyard.workers.devices.halide_compiler import CONSTRUCT, ENTRY, ObjectCode, Parameter

_TYPE_CODES = "iuf"
_ErrorHandler = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)


class _Type(ctypes.Structure):
    _fields_ = (("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16))


class _Dimension(ctypes.Structure):
    _fields_ = (("min", c_int32), ("extent", c_int32), ("stride", c_int32), ("flags", c_int32))


class HalideBuffer(ctypes.Structure):
    _fields_ = (
        ("device", c_uint64),
        ("device_interface", c_void_p),
        ("host", c_void_p),
        ("flags", c_uint64),
        ("type", _Type),
        ("dimensions", c_int32),
        ("dim", POINTER(_Dimension)),
        ("padding", c_void_p),
    )


def describe(array: NDArray[Any]) -> HalideBuffer:
    """A `halide_buffer_t` over the array's memory, which it keeps alive."""
    is_bool = array.dtype.kind == "b"
    if not (is_bool or array.dtype.kind in _TYPE_CODES) or not array.dtype.isnative:
        raise TypeError(f"Halide has no buffers of {array.dtype}")
    # ctypes and the division would both drop what does not fit.
    steps = [x / array.itemsize for x in array.strides]
    if any(x % 1 or abs(x) >= 2**31 for x in (*array.shape, *steps)):
        raise ValueError(
            "Halide needs extents and strides of whole elements below 2^31, "
            f"not the shape {array.shape} with strides of {array.strides} bytes"
        )
    axes = [
        _Dimension(0, extent, int(step), 0)
        for extent, step in zip(array.shape[::-1], steps[::-1], strict=True)
    ]
    kind, bits = ("u", 1) if is_bool else (array.dtype.kind, 8 * array.itemsize)
    buffer = HalideBuffer(
        host=array.ctypes.data,
        type=_Type(_TYPE_CODES.index(kind), bits, 1),
        dimensions=array.ndim,
        dim=(_Dimension * array.ndim)(*axes),
    )
    buffer.array = array
    return buffer


class HalideError(RuntimeError):
    pass


class HalideRuntime:
    """One copy of Halide's runtime, with its thread pool and GPU context, and kernels on it."""

    def __init__(
        self, runtime: Path, threads: int, exports: Sequence[str] = (), overrides: str = ""
    ) -> None:
        """`overrides` is LLVM code whose functions replace the runtime's weak ones."""
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        self._linker = llvm.create_lljit_compiler(use_jit_link=True)
        self._libraries: dict[Path, Any] = {}
        self._errors: list[str] = []
        exports = [CONSTRUCT, "halide_set_error_handler", "halide_set_num_threads", *exports]
        self._symbols = self._link(runtime, exports, overrides)
        self.function(CONSTRUCT, None)()
        # Halide's own handler aborts the process.
        self._handler = _ErrorHandler(lambda _, text: self._errors.append(text.decode().strip()))
        self.function("halide_set_error_handler", c_void_p, _ErrorHandler)(self._handler)
        self.function("halide_set_num_threads", c_int32, c_int32)(threads)

    def function(self, name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
        return ctypes.CFUNCTYPE(returns, *takes)(self._symbols[name])

    def check(self, status: int) -> int:
        if status:
            message = "; ".join(self._errors) or f"Halide returned error {status}"
            self._errors.clear()
            raise HalideError(message)
        return 0

    def load(self, code: ObjectCode) -> Callable[..., Callable[[], int]]:
        """A function that packs arrays, `HalideBuffer`s and numbers into a call of the kernel."""
        if code.kernel not in self._libraries:
            self._link(code.kernel, [f"{ENTRY}_argv"])
        entry = ctypes.CFUNCTYPE(c_int32, c_void_p)(self._libraries[code.kernel][f"{ENTRY}_argv"])
        return partial(self._bind, entry, code.signature)

    def _bind(
        self, entry: Callable[[Any], int], signature: Sequence[Parameter], *values: Any
    ) -> Callable[[], int]:
        described = [describe(x) if isinstance(x, np.ndarray) else x for x in values]
        packed = [
            ctypes.create_string_buffer(x) if isinstance(x, bytes) else x
            for x in checked_arguments(signature, described, HalideBuffer)
        ]
        pointers: Any = (c_void_p * len(packed))(*map(ctypes.addressof, packed))
        pointers.targets = packed
        check = self.check
        return lambda: entry(pointers) and check(-1)

    def _link(self, path: Path, exports: Sequence[str], overrides: str = "") -> Any:
        builder = llvm.JITLibraryBuilder().add_object_file(str(path)).add_current_process()
        if overrides:
            builder.add_ir(overrides)
        if self._libraries:
            builder.add_jit_library(next(iter(self._libraries)).name)
        for name in exports:
            builder.export_symbol(name)
        self._libraries[path] = builder.link(self._linker, path.name)
        return self._libraries[path]


def checked_arguments(
    signature: Sequence[Parameter], values: Sequence[Any], buffer_type: type
) -> list[Any]:
    """The buffers as they are, and each number as the bytes of its parameter's type."""
    if len(values) != len(signature):
        names = ", ".join(parameter.name for parameter in signature)
        raise TypeError(f"the kernel takes ({names}), but got {len(values)} arguments")
    checked = []
    for parameter, value in zip(signature, values, strict=True):
        number_type = parameter.number_type
        if isinstance(value, buffer_type) == bool(number_type):
            wanted = "a number" if number_type else "a buffer"
            raise TypeError(f"the kernel's argument {parameter.name} must be {wanted}")
        checked.append(np.array(value, number_type).tobytes() if number_type else value)
    return checked
