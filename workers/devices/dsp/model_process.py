"""The far side of the pipe: it maps the host's memory and really computes, on the host's CPU."""

from __future__ import annotations

import mmap
import os
import pickle
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import TYPE_CHECKING, Any

import numpy as np

import benchyard
from benchyard.workers.devices.halide_compiler import ObjectCode
from benchyard.workers.devices.numba_backend.compiler import NumbaObject

if TYPE_CHECKING:
    from benchyard.workers.devices.halide_runtime import HalideRuntime
    from benchyard.workers.devices.numba_backend.host_runtime import HostRuntime


@dataclass(frozen=True)
class Window:
    """An array's place in a mapped region."""

    region: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    writable: bool


class DspProcess:
    """Runs messages `(method, *arguments)` in order. Only `fence` and `version` are answered."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._handles: dict[int, Any] = {}
        self._runtime: HalideRuntime | None = None
        self._numba_runtime: HostRuntime | None = None
        self._fault: str | None = None

    def serve(self) -> None:
        while True:
            try:
                message = self._pipe.recv_bytes()
            except (EOFError, ConnectionError):
                return
            try:
                method, *arguments = pickle.loads(message)
                getattr(self, method)(*arguments)
            except Exception:
                # As on a real queue, the host learns of it at the next fence.
                self._fault = self._fault or traceback.format_exc()

    def map(self, handle: int) -> None:
        descriptor = recv_handle(self._pipe)
        self._handles[handle] = mmap.mmap(descriptor, 0)
        os.close(descriptor)

    def load(self, handle: int, code: ObjectCode | NumbaObject | Callable[..., Any]) -> None:
        if isinstance(code, ObjectCode):
            from benchyard.workers.devices.halide_runtime import HalideRuntime

            self._runtime = self._runtime or HalideRuntime(code.runtime, threads=1)
            self._handles[handle] = self._runtime.load(code)
        elif isinstance(code, NumbaObject):
            from benchyard.workers.devices.numba_backend.host_runtime import HostRuntime

            self._numba_runtime = self._numba_runtime or HostRuntime()
            self._handles[handle] = self._numba_runtime.load(code)
        else:
            self._handles[handle] = lambda *values: lambda: code(*values)

    def bind(self, handle: int, kernel: int, arguments: list[Any]) -> None:
        values = [self._array(x) if isinstance(x, Window) else x for x in arguments]
        self._handles[handle] = self._handles[kernel](*values)

    def launch(self, handle: int) -> None:
        self._handles[handle]()

    def release(self, handles: list[int]) -> None:
        for handle in handles:
            self._handles.pop(handle, None)

    def fence(self) -> None:
        self._pipe.send(self._fault)
        self._fault = None

    def version(self) -> None:
        self._pipe.send(f"model engine {benchyard.__version__}")

    def _array(self, window: Window) -> Any:
        memory = self._handles[window.region]
        array: Any = np.ndarray(window.shape, window.dtype, memory, window.offset, window.strides)
        array.flags.writeable = window.writable
        return array
