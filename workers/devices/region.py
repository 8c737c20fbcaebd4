"""Memory behind a file descriptor, which another process can map."""

from __future__ import annotations

import mmap
import os
import tempfile
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchyard.workers.devices.device import Shape, size_in_bytes
from benchyard.workers.runner.system_calls import memfd_create


class Region(mmap.mmap):
    """It has no name in any file system, so nothing is left behind after a kill."""

    descriptor: int
    address: int

    @classmethod
    def shared(cls, size: int) -> Region:
        return cls._map(memfd_create("benchyard"), size)

    @classmethod
    def file(cls, size: int) -> Region:
        with tempfile.TemporaryFile() as file:
            return cls._map(os.dup(file.fileno()), size)

    @classmethod
    def _map(cls, descriptor: int, size: int) -> Region:
        # A mapping cannot be empty.
        os.ftruncate(descriptor, max(size, 1))
        region = cls(descriptor, 0)
        region.descriptor = descriptor
        region.address = np.frombuffer(region, np.uint8).ctypes.data
        weakref.finalize(region, os.close, descriptor)
        return region

    @staticmethod
    def behind(array: NDArray[Any]) -> Region | None:
        """The region that `array` is a view of, if any."""
        owner: Any = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        return owner if isinstance(owner, Region) else None

    def view(
        self, offset: int, shape: Shape, dtype: DTypeLike, writable: bool = True
    ) -> NDArray[Any]:
        """An array at any byte offset, aligned or not."""
        end = offset + size_in_bytes(shape, dtype)
        if offset < 0 or end > len(self):
            raise ValueError(f"bytes {offset} to {end} lie outside a region of {len(self)} bytes")
        array: NDArray[Any] = np.ndarray(shape, dtype, buffer=self, offset=offset)
        array.flags.writeable = writable
        return array
