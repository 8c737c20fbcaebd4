"""Keeping hold of a process tree on Linux."""

# ruff: noqa: PTH123, PTH208

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from pathlib import Path

# From linux/prctl.h.
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
# From linux/capability.h.
_CAPABILITY_VERSION_3 = 0x20080522
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_libc = ctypes.CDLL(None)
_prctl = _libc.prctl


def adopt_orphans() -> None:
    """Descendants stay ours even when they start a session of their own and their parent exits."""
    _prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def give_up_privileges() -> None:
    """For good. Capabilities outlast a change between two users of whom neither is root."""
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if _libc.capset(header, none) or _prctl(
        _PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))
    ):
        raise PermissionError("privileges cannot be given up")


def children(pid: int) -> list[int]:
    """Asked after every round, so without pathlib, which takes five times as long."""
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with (
                contextlib.suppress(OSError),
                open(f"/proc/{pid}/task/{thread}/children", "rb") as file,
            ):
                found += map(int, file.read().split())
    return found


def parent(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])


def descendants(pid: int) -> list[int]:
    return [each for child in children(pid) for each in (child, *descendants(child))]


def threads() -> list[int]:
    return [int(each.name) for each in Path("/proc/self/task").iterdir()]


def resident_bytes(pids: list[int]) -> int:
    """Private pages add up. Shared ones are mostly the same pages, so the largest count stands."""
    private, shared = 0, 0
    for pid in pids:
        with contextlib.suppress(OSError):
            _, resident, mapped, *_ = map(int, Path(f"/proc/{pid}/statm").read_bytes().split())
            private, shared = private + resident - mapped, max(shared, mapped)
    return (private + shared) * _PAGE_BYTES


def kill_children(spared: int | None = None) -> None:
    """In a subreaper this ends whole trees, as each dead child's own children become ours."""
    while doomed := [pid for pid in children(os.getpid()) if pid != spared]:
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        for pid in doomed:
            os.waitpid(pid, 0)


def describe_exit(exit_code: int) -> str:
    """For an exit code as `subprocess` gives it: negative for a signal."""
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    names = {each.value: each.name for each in signal.Signals}
    return f"was killed by {names.get(-exit_code, -exit_code)} ({signal.strsignal(-exit_code)})"
