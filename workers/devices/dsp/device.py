"""What the two engines share: buffers in shared memory, a queue of calls, and their accounts."""

from __future__ import annotations

import os
import time
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike, NDArray

import benchyard
from benchyard.messages import DeviceSpec, Reading
from benchyard.work import Work
from benchyard.workers.devices.device import (
    ALIGNMENT_BYTES,
    Buffer,
    Device,
    Kernel,
    Shape,
    size_in_bytes,
)
from benchyard.workers.devices.dsp.estimates import Traffic, estimate
from benchyard.workers.devices.dsp.profile import Profile
from benchyard.workers.devices.region import Region


class DspError(RuntimeError):
    pass


class DspBuffer(Buffer):
    def __init__(self, array: NDArray[Any], shared: NDArray[Any], place: Any) -> None:
        super().__init__(array)
        self.shared = shared
        """What the DSP sees: `array` itself, unless that is private to the host."""
        self.place = place
        """How the engine finds it."""


class DspDevice(Device):
    def __init__(self, spec: DeviceSpec, threads: int, cache: Path) -> None:
        super().__init__(spec, threads, cache)
        self._profile = Profile(**spec.facts["profile"])
        self._submitted = self._finished = 0
        self._traffic = Traffic()

    def allocate(self, shape: Shape, dtype: DTypeLike) -> DspBuffer:
        return self.wrap(Region.shared(size_in_bytes(shape, dtype)).view(0, shape, dtype))

    def wrap(self, array: NDArray[Any]) -> DspBuffer:
        region = Region.behind(array)
        if region is not None:
            return DspBuffer(array, array, self._place(region, array))
        twin = self.allocate(array.shape, array.dtype)
        shared = twin.array
        shared[...] = array
        if not array.flags.writeable:
            # The writable mapping goes first, or both would count against the DSP's memory.
            del twin
            sealed = shared.view()
            sealed.flags.writeable = False
            twin = self.wrap(sealed)
        return DspBuffer(array, shared, twin.place)

    def upload(self, *buffers: Any) -> None:
        for buffer in buffers:
            self._traffic.transferred_bytes += buffer.array.nbytes
            if buffer.shared is not buffer.array:
                self.synchronize()
                buffer.shared[...] = buffer.array

    def download(self, *buffers: Any) -> None:
        self.synchronize()
        for buffer in buffers:
            self._traffic.transferred_bytes += buffer.array.nbytes
            if buffer.shared is not buffer.array:
                buffer.array[...] = buffer.shared

    @abstractmethod
    def link(
        self, *objects: str | os.PathLike[str], function: str, alignment: int = ALIGNMENT_BYTES
    ) -> Kernel:
        """Load a C function from Hexagon object files. Its buffers must have that alignment."""

    def synchronize(self) -> None:
        self.wait(self._submitted)

    def library_version(self) -> str:
        return f"benchyard {benchyard.__version__}"

    def version(self) -> str:
        self._traffic.queries += 1
        return self._ask_version()

    def estimate(self, work: Work) -> dict[str, Reading]:
        return estimate(self._profile, work, self.traffic_of, self._packets)

    def traffic_of(self, action: Callable[[], Any]) -> Traffic:
        self._traffic = traffic = Traffic()
        started = time.perf_counter()
        action()
        self.synchronize()
        traffic.host_seconds = time.perf_counter() - started
        self._traffic = Traffic()
        return traffic

    @abstractmethod
    def _place(self, region: Region, array: NDArray[Any]) -> Any:
        """Let the DSP see an array that lies in a region."""

    @abstractmethod
    def _ask_version(self) -> str: ...

    @abstractmethod
    def _packets(self, work: Work, call: Traffic) -> float:
        """Of the launches of one call: counted, or modelled."""
