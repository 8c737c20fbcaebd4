"""The `model` engine's guess at the packets of a call, from its declared work.

`benchmarks/dsp_model.py` fits the costs to the `hexagon` engine's counts, and measures the error.
They are those of the `halide` built-ins. Changing one puts a step into every series of this engine.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from benchyard.work import Work
from benchyard.workers.devices.dsp.estimates import Traffic
from benchyard.workers.devices.dsp.profile import Profile

Arithmetic = Literal["bytes", "integers", "floats"]


class Terms(NamedTuple):
    """A call's work, in the steps that it would take at the profile's peak."""

    launches: float
    operations: float
    vectors_moved: float


PACKETS_PER_STEP: dict[Arithmetic, Terms] = {
    "bytes": Terms(launches=3580.0, operations=0.98, vectors_moved=15.7),
    "integers": Terms(launches=510.0, operations=7.39, vectors_moved=0.0),
    "floats": Terms(launches=189.0, operations=1.76, vectors_moved=0.476),
}


def terms_of(profile: Profile, work: Work, call: Traffic) -> tuple[Arithmetic, Terms]:
    element = np.dtype(work.info.get("arithmetic", call.element_type))
    arithmetic: Arithmetic
    if element.kind == "f":
        arithmetic, at_once = "floats", float(profile.float_lanes)
        vector_bytes = profile.float_lanes * element.itemsize
    elif element.itemsize == 1:
        arithmetic, at_once = "bytes", 2 * profile.macs_per_cycle
        vector_bytes = profile.vector_bytes
    else:
        arithmetic, at_once = "integers", profile.vector_bytes / element.itemsize
        vector_bytes = profile.vector_bytes
    moved = work.bytes or call.bound_bytes
    return arithmetic, Terms(call.launches, (work.flops or 0) / at_once, moved / vector_bytes)


def modelled_packets(profile: Profile, work: Work, call: Traffic) -> float:
    arithmetic, terms = terms_of(profile, work, call)
    return float(np.dot(terms, PACKETS_PER_STEP[arithmetic]))
