"""The `hexagon` engine as a benchmark sees it."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchyard.definition import skip
from benchyard.messages import DeviceSpec
from benchyard.work import Work
from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.device import Fence, Kernel, Launch, Shape, size_in_bytes
from benchyard.workers.devices.dsp.device import DspBuffer, DspDevice, DspError
from benchyard.workers.devices.dsp.estimates import Traffic
from benchyard.workers.devices.dsp.hexagon import arguments
from benchyard.workers.devices.dsp.hexagon.address_space import AddressSpace, Mapping, whole_pages
from benchyard.workers.devices.dsp.hexagon.guest import Guest, Reply
from benchyard.workers.devices.dsp.hexagon.linker import Linker
from benchyard.workers.devices.dsp.hexagon.protocol import ARCHITECTURE, VECTOR_BYTES
from benchyard.workers.devices.halide_compiler import ENTRY, ObjectCode
from benchyard.workers.devices.numba_backend.arguments import ENTRY_SYMBOL
from benchyard.workers.devices.numba_backend.compiler import NumbaObject, specialize_on_bind
from benchyard.workers.devices.numba_backend.target import HEXAGON
from benchyard.workers.devices.region import Region

TARGET = f"hexagon-32-noos-hvx-hvx_v{ARCHITECTURE}"
_MARGIN_FILLER = 0xE7


class HexagonDevice(DspDevice):
    numba_target = HEXAGON

    def __init__(self, spec: DeviceSpec, threads: int, cache: Path) -> None:
        super().__init__(spec, threads, cache)
        self._linker = Linker(spec.facts["linker"], cache)
        self._addresses: dict[Path, int] = {}
        self._margins = weakref.WeakKeyDictionary[Mapping, tuple[NDArray[Any], NDArray[Any]]]()
        self._unchecked: set[DspBuffer] = set()
        self._error = ""

    @cached_property
    def _guest(self) -> Guest:
        return Guest(self.spec.facts["emulator"], self._linker.server())

    @cached_property
    def _space(self) -> AddressSpace:
        return AddressSpace(self._guest)

    def close(self) -> None:
        if "_guest" in vars(self):
            self._guest.close()

    @property
    def target(self) -> Any:
        import halide

        return halide.Target(TARGET)

    def allocate(self, shape: Shape, dtype: DTypeLike) -> DspBuffer:
        """It ends with its last page, so an overrun faults. A shorter one shows in its margins."""
        size = size_in_bytes(shape, dtype)
        padded = size + -size % VECTOR_BYTES
        region = Region.shared(whole_pages(padded))
        start = len(region) - padded if size else 0
        buffer = self.wrap(region.view(start, shape, dtype))
        everything = region.view(0, len(region), np.uint8)
        margins = everything[:start][-VECTOR_BYTES:], everything[start + size :]
        for margin in margins:
            margin.fill(_MARGIN_FILLER)
        self._margins[buffer.place] = margins
        return buffer

    def _place(self, region: Region, array: NDArray[Any]) -> Mapping:
        return self._space.map(region, array)

    def load_function(self, function: Callable[..., Any]) -> Kernel:
        skip("NumPy does not run on a Hexagon; dsp:model runs it, and estimates its time")

    def load_object(self, code: ObjectCode) -> Kernel:
        address = self._load_once(code.kernel, f"{ENTRY}_argv", [code.runtime])
        pack = partial(arguments.for_pipeline, code.signature, mailbox=self._guest.mailbox)
        return Kernel(partial(self._bind, address, pack, "Halide returned error {status}"))

    def load_numba(self, code: Any) -> Kernel:
        if not (isinstance(code, KernelReference) or hasattr(code, "py_func")):
            raise TypeError(f"dsp:hexagon takes a `numba.njit` function, got {type(code).__name__}")
        return specialize_on_bind(self, code)

    def load_numba_object(self, code: NumbaObject) -> Kernel:
        address = self._load_once(code.path, ENTRY_SYMBOL)
        pack = partial(arguments.pack_numba_arguments, mailbox=self._guest.mailbox)
        return Kernel(partial(self._bind, address, pack, "the Numba kernel raised an exception"))

    def _load_once(self, path: Path, function: str, after: Sequence[Path] = ()) -> int:
        if path not in self._addresses:
            self._addresses[path] = self._load([path], function, after)
        return self._addresses[path]

    def link(
        self, *objects: str | os.PathLike[str], function: str, alignment: int = VECTOR_BYTES
    ) -> Kernel:
        address = self._load([Path(each).absolute() for each in objects], function)
        return Kernel(
            partial(self._bind, address, partial(arguments.for_c_function, alignment), None)
        )

    def _load(self, objects: Sequence[Path], function: str, after: Sequence[Path] = ()) -> int:
        address = self._space.next_image_address
        return self._space.load(self._linker.image(objects, function, address, after))

    def _bind(
        self,
        function: int,
        pack: Callable[[Sequence[Any]], arguments.Packed],
        error_template: str | None,
        *values: Any,
    ) -> Launch:
        """`error_template` describes a non-zero `{status}`. None ignores the return value."""
        guest, buffers = self._guest, [each for each in values if isinstance(each, DspBuffer)]
        request = guest.request(function, *pack(values))

        def finish(traffic: Traffic, reply: Reply) -> None:
            traffic.add_counts(reply.packets, reply.hvx_instructions)
            self._unchecked.update(buffers)
            self._finished += 1
            if error_template and reply.result:
                status = ctypes.c_int32(reply.result).value
                self._error = self._error or error_template.format(status=status)

        def launch() -> Fence:
            self._traffic.add_launch([buffer.array for buffer in buffers])
            guest.submit(request, partial(finish, self._traffic))
            self._submitted += 1
            return self._submitted

        return launch

    def wait(self, fence: Fence) -> None:
        while self._finished < min(fence, self._submitted):
            self._guest.take_reply()
        if self._error:
            while self._finished < self._submitted:
                self._guest.take_reply()
            error, self._error = self._error, ""
            raise DspError(self._guest.take_messages() or error)
        while self._unchecked:
            self._check_margins(self._unchecked.pop())

    def _check_margins(self, buffer: DspBuffer) -> None:
        for side, margin in zip(
            ("before", "after"), self._margins.get(buffer.place, ()), strict=False
        ):
            if changed := np.count_nonzero(margin != _MARGIN_FILLER):
                margin.fill(_MARGIN_FILLER)
                raise DspError(
                    f"a kernel overwrote {changed} bytes {side} its buffer of "
                    f"{buffer.array.shape} {buffer.array.dtype}"
                )

    def _ask_version(self) -> str:
        reply = self._guest.call(self._guest.request(self._guest.symbols["version"], []))
        self._traffic.add_counts(reply.packets, reply.hvx_instructions)
        return f"Hexagon V{reply.result}"

    def _packets(self, work: Work, call: Traffic) -> float:
        return call.packets
