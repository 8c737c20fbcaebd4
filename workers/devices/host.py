"""The machine's processor cores, as Linux describes them."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

CPUS = Path("/sys/devices/system/cpu")


def physical_core(cpu: int) -> int:
    """The lowest-numbered logical CPU that shares a core with `cpu`."""
    siblings = (CPUS / f"cpu{cpu}/topology/thread_siblings_list").read_text()
    return int(re.split("[,-]", siblings)[0])


def last_cache_group(cpu: int) -> int:
    """The lowest-numbered logical CPU that shares a cache with `cpu`."""
    lists = CPUS.glob(f"cpu{cpu}/cache/index*/shared_cpu_list")
    return min((int(re.split("[,-]", path.read_text())[0]) for path in lists), default=0)


def usable_cores() -> list[int]:
    """One logical CPU for each physical core that this process may run on."""
    allowed = sorted(os.sched_getaffinity(0), reverse=True)
    return sorted({physical_core(cpu): cpu for cpu in allowed}.values())


def processor_name() -> str:
    """With its model numbers, since virtual machines give one name to many generations."""
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    facts = {key.strip(): " ".join(value.split()) for key, _, value in lines}
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    numbers = "/".join(facts[key] for key in keys if key in facts)
    return f"{facts.get('model name', platform.machine())} ({numbers})"


def nominal_clock_hz() -> float | None:
    import psutil

    frequency = psutil.cpu_freq()
    return round(frequency.max or frequency.current) * 1e6 or None if frequency else None


def largest_cache_bytes(cpu: int) -> int | None:
    sizes = [path.read_text().strip() for path in CPUS.glob(f"cpu{cpu}/cache/index*/size")]
    return max((int(size.removesuffix("K")) * 1024 for size in sizes), default=None)
