"""CPU devices for a given instruction set: with guard pages here, and for Arm under QEMU."""

import ctypes
import mmap
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchyard.workers.devices.cpu import CpuDevice
from benchyard.workers.devices.device import Kernel, arrays_of, size_in_bytes
from benchyard.workers.devices.numba_backend.arguments import pack_arguments
from tests import needs

ARM_BASE_ADDRESS = 0x100000000
ARGUMENT_BLOCK_BYTES = 1024
POOL_FUNCTIONS = (
    *("sem_post", "sem_wait", "sem_trywait"),
    *("sched_getcpu", "sched_getaffinity", "sched_setaffinity"),
)


class GuardedDevice(CpuDevice):
    """Each buffer ends at an inaccessible page, so that a read past its end crashes."""

    numba_target = None

    def __init__(self, spec, cache, target, threads=3):
        super().__init__(spec, threads, cache)
        self.numba_target = target

    def allocate(self, shape, dtype):
        size = size_in_bytes(shape, dtype)
        end = size + -size % mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
        assert ctypes.CDLL(None).mprotect(memory[end:].ctypes, mmap.PAGESIZE, 0) == 0
        return self.wrap(memory[end - size : end].view(dtype).reshape(shape))


class ArmDevice(GuardedDevice):
    def __init__(self, spec, cache, target, directory):
        super().__init__(spec, cache, target)
        self._directory = directory
        self._emulator = needs.program("qemu-aarch64", "qemu-user")
        self._clang = needs.program("clang-19", "clang-19")
        needs.program("ld.lld-19", "lld-19")

    def load_numba_object(self, code):
        program = self._directory / code.path.stem
        if not program.exists():
            options = "--target=aarch64-linux-gnu -O1 -ffreestanding -nostdlib -static -fuse-ld=lld"
            # With one thread, the pool calls none of these.
            unused = [f"-Wl,--defsym={name}=_start" for name in POOL_FUNCTIONS]
            sources = Path(__file__).with_name("arm_main.c"), code.path
            subprocess.run(
                [self._clang, *options.split(), *unused, *sources, "-o", program], check=True
            )
        return Kernel(lambda *values: lambda: self._run(program, arrays_of(values)))

    def _run(self, program, values):
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        with tempfile.TemporaryFile(buffering=0) as file:
            offsets, end = [], ARGUMENT_BLOCK_BYTES
            for array in arrays:
                # Keep each buffer's position within a cache line.
                offsets.append(end + (array.ctypes.data - end) % 64)
                end = offsets[-1] + array.nbytes
            file.write(pack_arguments(values, (ARM_BASE_ADDRESS + offset for offset in offsets)))
            for array, offset in zip(arrays, offsets, strict=True):
                file.seek(offset)
                file.write(array)
            subprocess.run([self._emulator, "-cpu", "neoverse-n1", program], stdin=file, check=True)
            for array, offset in zip(arrays, offsets, strict=True):
                if array.flags.writeable:
                    file.seek(offset)
                    file.readinto(array)
        return 0
