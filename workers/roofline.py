"""How near a result comes to the most that its device's two ceilings allow."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from benchyard.workers.devices.dsp.profile import Profile

Arithmetic = Literal["int8", "float32", "float64"]

_ARITHMETIC: dict[str, Arithmetic] = {"int8": "int8", "uint8": "int8", "float64": "float64"}

# A smaller copy would time a CPU's loops, or a GPU's launch.
_SMALLEST_COPY_BYTES = {"cpu": 2**15, "gpu": 2**25}
_LARGEST_COPY_BYTES = 2**28


class Ceilings(TypedDict):
    bytes_per_second: float
    flops_per_second: float


def roofline(ceilings: Ceilings, amounts: Mapping[str, int], seconds: float) -> dict[str, Any]:
    """`share` is the least time that the ceilings allow, over the time taken. It is not capped."""
    moved, flops = amounts.get("bytes", 0), amounts.get("flops", 0)
    moving, computing = moved / ceilings["bytes_per_second"], flops / ceilings["flops_per_second"]
    return {
        "bytes_per_second": _rounded(ceilings["bytes_per_second"]),
        "flops_per_second": _rounded(ceilings["flops_per_second"]),
        "intensity": _rounded(flops / moved) if moved and flops else None,
        "share": _rounded(max(moving, computing) / seconds),
        "bound": "memory" if moving >= computing else "compute",
    }


def arithmetic_of(info: Mapping[str, Any]) -> Arithmetic:
    """The peak that a case is held against, from the type that its `info` names."""
    return _ARITHMETIC.get(str(info.get("arithmetic")), "float32")


def copy_bytes(kind: str, moved: int | None) -> int:
    """The size of the copy that sets a case's ceiling. None for data that no cache holds.

    It is rounded down to a power of two, so any cache that holds the case holds the copy too.
    """
    size = 1 << (moved.bit_length() - 1) if moved else _LARGEST_COPY_BYTES
    return min(max(size, _SMALLEST_COPY_BYTES[kind]), _LARGEST_COPY_BYTES)


def dsp_ceilings(profile: Profile, moved: int | None, info: Mapping[str, Any]) -> Ceilings:
    """As in the DSP's cycles, data in local memory does not wait for the bandwidth."""
    bandwidth, peak = profile.ceilings["bytes_per_second"], profile.ceilings["flops_per_second"]
    if moved and moved <= profile.local_memory_bytes:
        bandwidth = max(bandwidth, profile.vector_bytes * profile.clock_hz)
    if arithmetic_of(info) != "int8":
        are_integers = "int" in str(info.get("arithmetic"))
        lanes = profile.vector_bytes / 4 if are_integers else profile.float_lanes
        peak = 2 * lanes * profile.clock_hz
    return Ceilings(bytes_per_second=bandwidth, flops_per_second=peak)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
