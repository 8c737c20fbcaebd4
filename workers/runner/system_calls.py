"""Linux system calls that `os` lacks where Python was built against an old C library.

conda-forge's builds are.
"""

from __future__ import annotations

import ctypes
import os

_MFD_CLOEXEC = 1
# glibc has a wrapper only from 2.36. The number is the same on x86-64 and Arm.
_SYS_PIDFD_OPEN = 434
_libc = ctypes.CDLL(None, use_errno=True)
_memfd_create = _libc.memfd_create


def memfd_create(name: str) -> int:
    """Return the descriptor of a new anonymous file. It closes on `exec`."""
    return _check_result(_memfd_create(name.encode(), _MFD_CLOEXEC))


def pidfd_open(pid: int) -> int:
    """Return a descriptor that becomes readable when the process `pid` exits."""
    return _check_result(_libc.syscall(*map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0))))


def _check_result(result: int) -> int:
    if result < 0:
        error_number = ctypes.get_errno()
        raise OSError(error_number, os.strerror(error_number))
    return result
