"""What a DSP is made of, and the cycles that work would take on it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from operator import attrgetter


@dataclass(frozen=True)
class Profile:
    """The defaults resemble a Hexagon V66. Its clock and bandwidth are assumptions."""

    clock_hz: float = 500e6
    vector_bytes: int = 128
    macs_per_cycle: int = 256
    """8-bit multiply-accumulates."""
    float_lanes: int = 1
    """A V66's vectors hold no floats."""
    bandwidth_bytes_per_second: float = 8e9
    local_memory_bytes: int = 256 * 1024
    call_latency_seconds: float = 370e-6

    @property
    def has_a_v66_core(self) -> bool:
        """Only then do a V66's packets say anything about it."""
        core = attrgetter("vector_bytes", "macs_per_cycle", "float_lanes")
        return bool(core(self) == core(Profile()))

    @property
    def ceilings(self) -> dict[str, float]:
        """The two roofs of a roofline."""
        return {
            "bytes_per_second": self.bandwidth_bytes_per_second,
            "flops_per_second": 2 * self.macs_per_cycle * self.clock_hz,
        }

    def cycles(self, packets: float, moved_bytes: int, held_bytes: int) -> int:
        """One packet in each cycle, unless it must wait for buffers that outgrow local memory."""
        is_local = held_bytes <= self.local_memory_bytes
        waiting = 0 if is_local else self.transfer_seconds(moved_bytes) * self.clock_hz
        return math.ceil(max(packets, waiting, 1))

    def transfer_seconds(self, size: int) -> float:
        return size / self.bandwidth_bytes_per_second
