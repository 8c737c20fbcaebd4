"""The guest's 4 GiB: where code and buffers are mapped, and what lies around them."""

from __future__ import annotations

import mmap
import os
import weakref
from pathlib import Path
from typing import Any

from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from benchyard.definition import skip
from benchyard.workers.devices.dsp.hexagon.guest import Guest
from benchyard.workers.devices.dsp.hexagon.protocol import PAGE_BYTES
from benchyard.workers.devices.region import Region

MOST_BUFFER_BYTES = 2**31
"""The rest is for code, the stack and kernels' own allocations."""
_CODE = range(0x1000_0000, 0x2000_0000)
_MAP_FIXED = 0x10
_ANONYMOUS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
_OFFSET_UNIT = 4096


class Mapping:
    """An array's place in the guest, for as long as this object lives."""

    def __init__(self, address: int) -> None:
        self.address = address


class AddressSpace:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._buffer_bytes = 0
        self._released: list[tuple[int, int]] = []
        self.next_image_address = _CODE.start
        guest.system_call("mmap2", _CODE.start, len(_CODE), 0, _ANONYMOUS | _MAP_FIXED, -1, 0)

    def load(self, image: Path) -> int:
        """Map an image that was linked for `next_image_address`. Gives its function's address."""
        start, size = self.next_image_address, whole_pages(image.stat().st_size)
        if start + size > _CODE.stop:
            skip(f"kernels and their static data may take {len(_CODE) >> 20} MiB on dsp:hexagon")
        access = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        with image.open("rb") as file:
            self._map_file(file.fileno(), 0, start, size, access, mmap.MAP_PRIVATE)
            self.next_image_address += size
            return int.from_bytes(file.read(4), "little")

    def map(self, region: Region, array: NDArray[Any]) -> Mapping:
        """The pages that hold the array, between two that cannot be written.

        Those can be read, since Halide loads whole vectors at a buffer's edges.
        """
        self._unmap_released()
        first, end = (each - region.address for each in byte_bounds(array))
        offset = first - first % PAGE_BYTES
        size = whole_pages(max(end - offset, 1))
        if self._buffer_bytes + size > MOST_BUFFER_BYTES:
            skip(
                f"its buffers take more than the {MOST_BUFFER_BYTES >> 30} GiB that fit into a "
                "32-bit Hexagon; dsp:model has no such limit"
            )
        # QEMU cannot share a page that the file only partly fills.
        if os.fstat(region.descriptor).st_size < offset + size:
            os.ftruncate(region.descriptor, offset + size)
        start = PAGE_BYTES + self._guest.system_call(
            "mmap2", 0, size + 2 * PAGE_BYTES, mmap.PROT_READ, _ANONYMOUS, -1, 0
        )
        access = mmap.PROT_READ | (mmap.PROT_WRITE if array.flags.writeable else 0)
        self._map_file(region.descriptor, offset, start, size, access, mmap.MAP_SHARED)
        self._buffer_bytes += size
        mapping = Mapping(start + array.ctypes.data - region.address - offset)
        # A finalizer only queues its pages: it may run in the middle of a request.
        weakref.finalize(mapping, self._released.append, (start, size))
        return mapping

    def _unmap_released(self) -> None:
        while self._released:
            start, size = self._released.pop()
            self._guest.system_call("munmap", start - PAGE_BYTES, size + 2 * PAGE_BYTES)
            self._buffer_bytes -= size

    def _map_file(
        self, descriptor: int, offset: int, start: int, size: int, access: int, flags: int
    ) -> None:
        call, path = self._guest.system_call, f"/proc/{os.getpid()}/fd/{descriptor}\0".encode()
        mode = os.O_RDWR if flags == mmap.MAP_SHARED else os.O_RDONLY
        opened = call("openat", 0, self._guest.mailbox, mode, payload=path)
        call("mmap2", start, size, access, flags | _MAP_FIXED, opened, offset // _OFFSET_UNIT)
        call("close", opened)


def whole_pages(size: int) -> int:
    return size + -size % PAGE_BYTES
