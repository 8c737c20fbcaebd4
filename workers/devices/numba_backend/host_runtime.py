"""Loads Numba kernels' object files into this process, and owns the threads that they share."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.device import Launch
from benchyard.workers.devices.numba_backend import pool_state
from benchyard.workers.devices.numba_backend.arguments import ENTRY_SYMBOL, pack_arguments
from benchyard.workers.devices.numba_backend.compiler import NumbaObject

SERVE_TASKS = KernelReference("numba", f"{__package__}.thread_pool", "serve_tasks")

_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p)
_libc = ctypes.CDLL(None)


class HostRuntime:
    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        self._linker = llvm.create_lljit_compiler(use_jit_link=True)
        self._libraries: dict[Path, Any] = {}
        self._threads: list[threading.Thread] = []
        self.pool = np.zeros(pool_state.STATE_LENGTH, np.int64)
        self.pool[pool_state.THREAD_COUNT] = 1
        for index in pool_state.START_SEMAPHORE, pool_state.DONE_SEMAPHORE:
            _libc.sem_init(self.pool[index:].ctypes, 0, 0)

    def load(self, code: NumbaObject) -> Callable[..., Launch]:
        """Return a function that binds arrays and numbers to the kernel in `code`."""
        if code.path not in self._libraries:
            self._libraries[code.path] = (
                llvm.JITLibraryBuilder()
                .add_object_file(str(code.path))
                .add_current_process()
                .import_symbol(pool_state.POOL_SYMBOL, self.pool.ctypes.data)
                .export_symbol(ENTRY_SYMBOL)
                .link(self._linker, code.path.name)
            )
        return partial(self._bind, _Entry(self._libraries[code.path][ENTRY_SYMBOL]))

    def _bind(self, entry: Callable[[bytes], int], *values: Any) -> Launch:
        addresses = (value.ctypes.data for value in values if isinstance(value, np.ndarray))
        launch: Any = partial(entry, pack_arguments(values, addresses))
        # The call holds only the addresses of the code and the arrays.
        launch.owners = self, values
        bound: Launch = launch
        return bound

    def start_threads(self, serve: Launch, thread_count: int) -> None:
        """Add threads that run `serve`, which is `SERVE_TASKS` bound to `pool`."""
        cores = sorted(os.sched_getaffinity(0))
        self.pool[pool_state.CALLER_CPU] = cores[-1]
        mask = (1 << cores[-1]).to_bytes(pool_state.MASK_BYTES, "little")
        self.pool[pool_state.CALLER_MASK : pool_state.SAVED_MASK] = np.frombuffer(mask, np.int64)
        for index in range(thread_count - 1):
            thread = threading.Thread(target=serve, daemon=True)
            thread.start()
            assert thread.native_id
            # Linux can leave threads that have just woken on one core.
            os.sched_setaffinity(thread.native_id, {cores[index % len(cores)]})
            self._threads.append(thread)
        self.pool[pool_state.THREAD_COUNT] = thread_count

    def stop_threads(self) -> None:
        self.pool[[pool_state.THREAD_COUNT, pool_state.IS_STOPPING]] = 1
        for _ in self._threads:
            _libc.sem_post(self.pool[pool_state.START_SEMAPHORE :].ctypes)
        while self._threads:
            self._threads.pop().join()
