"""The `model` engine: a process that computes on the host, and cycles from the declared work."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from benchyard.definition import skip
from benchyard.messages import DeviceSpec
from benchyard.work import Work
from benchyard.workers.devices.device import ALIGNMENT_BYTES, Fence, Kernel, Launch
from benchyard.workers.devices.dsp.calibration import modelled_packets
from benchyard.workers.devices.dsp.device import DspBuffer, DspDevice, DspError
from benchyard.workers.devices.dsp.estimates import Traffic
from benchyard.workers.devices.dsp.model_process import DspProcess, Window
from benchyard.workers.devices.halide_compiler import ObjectCode
from benchyard.workers.devices.numba_backend.compiler import NumbaObject
from benchyard.workers.devices.region import Region


class ModelDevice(DspDevice):
    def __init__(self, spec: DeviceSpec, threads: int, cache: Path) -> None:
        super().__init__(spec, threads, cache)
        self._handles = itertools.count()
        self._regions: dict[int, int] = {}
        self._released: list[int] = []
        self._pipe, far_end = multiprocessing.Pipe()
        # Forked before the case exists, so it shares no memory that the case did not hand over.
        self._process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(far_end,), daemon=True
        )
        self._process.start()
        far_end.close()

    def _serve(self, far_end: Connection) -> None:
        self._pipe.close()
        DspProcess(far_end).serve()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _place(self, region: Region, array: NDArray[Any]) -> Window:
        return Window(
            self._mapped(region),
            array.ctypes.data - region.address,
            array.shape,
            array.strides,
            array.dtype.str,
            array.flags.writeable,
        )

    def load_function(self, function: Callable[..., Any]) -> Kernel:
        return self._load(function)

    def load_object(self, code: ObjectCode) -> Kernel:
        return self._load(code)

    def load_numba_object(self, code: NumbaObject) -> Kernel:
        return self._load(code)

    def link(
        self, *objects: str | os.PathLike[str], function: str, alignment: int = ALIGNMENT_BYTES
    ) -> Kernel:
        skip("a Hexagon object file runs only on dsp:hexagon; see `benchyard doctor`")

    def wait(self, fence: Fence) -> None:
        if fence > self._finished:
            self._drain()

    def _ask_version(self) -> str:
        return str(self._ask("version"))

    def _packets(self, work: Work, call: Traffic) -> float:
        return modelled_packets(self._profile, work, call)

    def _load(self, code: ObjectCode | NumbaObject | Callable[..., Any]) -> Kernel:
        handle = next(self._handles)
        self._send("load", handle, code)
        self._drain()
        return Kernel(lambda *arguments: self._bind(handle, arguments))

    def _bind(self, kernel: int, arguments: tuple[Any, ...]) -> Launch:
        handle = next(self._handles)
        buffers = [each for each in arguments if isinstance(each, DspBuffer)]
        windows = [each.place if isinstance(each, DspBuffer) else each for each in arguments]
        self._send("bind", handle, kernel, windows)

        def launch() -> Fence:
            self._traffic.add_launch([buffer.array for buffer in buffers])
            self._send("launch", handle)
            self._submitted += 1
            return self._submitted

        weakref.finalize(launch, self._released.append, handle)
        return launch

    def _mapped(self, region: Region) -> int:
        if region.address not in self._regions:
            self._regions[region.address] = handle = next(self._handles)
            self._send("map", handle)
            send_handle(self._pipe, region.descriptor, self._process.pid)
            weakref.finalize(region, self._unmapped, region.address)
        return self._regions[region.address]

    def _unmapped(self, address: int) -> None:
        self._released.append(self._regions.pop(address))

    def _drain(self) -> None:
        self._finished = self._submitted
        if fault := self._ask("fence"):
            raise DspError(f"on the DSP:\n{fault}")

    def _ask(self, question: str) -> Any:
        self._send(question)
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            raise self._crash() from None

    def _send(self, *message: Any) -> None:
        try:
            # Finalizers only queue their handles: they may run in the middle of a message.
            if self._released:
                self._pipe.send(("release", [self._released.pop() for _ in self._released[:]]))
            self._pipe.send(message)
        except ConnectionError:
            raise self._crash() from None

    def _crash(self) -> DspError:
        self._process.join()
        return DspError(f"the DSP's process ended with status {self._process.exitcode}")
