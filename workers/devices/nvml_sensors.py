"""What an NVIDIA card says of itself during a round. A runner may lack NVML's Python package."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_uint, c_uint64, c_void_p
from typing import Any

from benchyard.workers.devices.stream import DriverError

# From nvml.h.
_CLOCK_SM, _CLOCK_MEMORY, _TEMPERATURE_GPU = 1, 2, 0
_THROTTLES = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x10: "sync boost",
    0x20: "thermal",
    0x40: "hardware thermal",
    0x80: "power brake",
}
"""Not idleness, nor clocks that somebody set on purpose."""
_MOST_PROCESSES = 1024


class _Process(ctypes.Structure):
    _fields_ = (("pid", c_uint), ("used_bytes", c_uint64), ("instances", c_uint * 2))


class NvmlSensors:
    def __init__(self, uuid: str) -> None:
        self._library, self._card = ctypes.CDLL("libnvidia-ml.so.1"), c_void_p()
        find = self._library.nvmlDeviceGetHandleByUUID
        if status := self._library.nvmlInit_v2() or find(uuid.encode(), byref(self._card)):
            raise DriverError(f"NVML gave error {status} for the card {uuid}")

    def conditions(self) -> dict[str, Any]:
        """Without what this card or driver cannot tell."""
        reasons = self._number("GetCurrentClocksThrottleReasons", kind=c_uint64) or 0
        numbers = {
            "sm_clock_mhz": self._number("GetClockInfo", _CLOCK_SM),
            "memory_clock_mhz": self._number("GetClockInfo", _CLOCK_MEMORY),
            "temperature_celsius": self._number("GetTemperature", _TEMPERATURE_GPU),
        }
        throttled = [name for bit, name in _THROTTLES.items() if reasons & bit]
        return {x: value for x, value in numbers.items() if value} | {"throttled": throttled}

    def processes(self) -> set[int]:
        """In a container these may be the host's process ids."""
        pids = set[int]()
        for use in ("Compute", "Graphics"):
            count, found = c_uint(_MOST_PROCESSES), (_Process * _MOST_PROCESSES)()
            if self._ask(f"Get{use}RunningProcesses_v3", byref(count), found):
                pids |= {process.pid for process in found[: count.value]}
        return pids

    def _number(self, name: str, *arguments: int, kind: Any = c_uint) -> int | None:
        answer = kind()
        return answer.value if self._ask(name, *arguments, byref(answer)) else None

    def _ask(self, name: str, *arguments: Any) -> bool:
        function = getattr(self._library, f"nvmlDevice{name}", None)
        return function is not None and function(self._card, *arguments) == 0
