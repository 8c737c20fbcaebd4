"""Units as people write them, and the one of each kind that is stored."""

from __future__ import annotations

from typing import NamedTuple

from benchyard.messages import Better


class Unit(NamedTuple):
    name: str
    """As stored."""
    factor: float
    """A value as written, times this, is the value as stored."""
    better: Better


_DECIMAL = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1e-3),
    # The micro sign, and the Greek letter that looks the same.
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-9),
    "ps": 1e-12,
    "min": 60.0,
    "h": 3600.0,
    "day": 86400.0,
}
_BYTES = {
    **{f"{prefix}B": factor for prefix, factor in _DECIMAL.items()},
    **{f"{prefix}iB": 1024.0**power for power, prefix in enumerate("KMGTP", 1)},
    "byte": 1.0,
    "bytes": 1.0,
}
_COUNTS = ("cycles", "packets", "instructions", "allocs", "count", "%", "")

UNITS: dict[str, Unit] = {
    **{name: Unit("s", factor, "lower") for name, factor in _SECONDS.items()},
    **{f"{name}/op": Unit("s", factor, "lower") for name, factor in _SECONDS.items()},
    **{name: Unit("B", factor, "lower") for name, factor in _BYTES.items()},
    **{f"{name}/op": Unit("B", factor, "lower") for name, factor in _BYTES.items()},
    **{f"{name}/s": Unit("B/s", factor, "higher") for name, factor in _BYTES.items()},
    **{f"ops/{name}": Unit("ops/s", 1 / factor, "higher") for name, factor in _SECONDS.items()},
    **{
        f"{prefix}{spelling}": Unit(name, factor, "higher")
        for name, spellings in {
            "ops/s": ("ops/s", "op/s"),
            "items/s": ("items/s",),
            "tokens/s": ("tokens/s", "tok/s"),
            "flop/s": ("flop/s", "FLOP/s", "flops", "FLOPS"),
        }.items()
        for spelling in spellings
        for prefix, factor in _DECIMAL.items()
    },
    **{name: Unit(name, 1.0, "lower") for name in _COUNTS},
    **{f"{name}/op": Unit(name, 1.0, "lower") for name in _COUNTS[:4]},
    "J": Unit("J", 1.0, "lower"),
    "mJ": Unit("J", 1e-3, "lower"),
    "W": Unit("W", 1.0, "lower"),
}
"""The empty unit is a plain number."""
