"""The host-to-device protocol: allocate or wrap, upload, submit, wait, download."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchyard.definition import skip
from benchyard.messages import DeviceSpec, Reading
from benchyard.workers.devices.compilation import KernelReference, rebuild

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from benchyard.work import Work
    from benchyard.workers.devices.halide_compiler import ObjectCode
    from benchyard.workers.devices.numba_backend.compiler import NumbaObject
    from benchyard.workers.devices.numba_backend.target import Target
    from benchyard.workers.devices.stream import Stream

Shape = int | Sequence[int]
Fence = int
Launch = Callable[[], Fence]
"""Submits a kernel whose arguments are already packed."""

ALIGNMENT_BYTES = 128
"""The widest vector of any device."""


class Buffer:
    """Memory that a kernel can use. `array` is the host's view of it."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array


@dataclass(frozen=True)
class Kernel:
    """Code that is loaded on a device."""

    bind: Callable[..., Launch]
    """Takes the inputs (buffers and numbers) and then the output buffers."""


class Device(ABC):
    """A device as a benchmark sees it. NumPy's last axis is Halide's first dimension."""

    def __init__(self, spec: DeviceSpec, threads: int, cache: Path) -> None:
        self.spec = spec
        self.kind = spec.kind
        self.engine = spec.engine
        self.index = spec.index
        self.name = spec.name
        self.threads = threads
        self.cache = cache
        self.compile_seconds = 0.0
        """Time spent compiling code that was not in the cache."""
        self.compilers = set[str]()
        """The packages whose machine code was loaded, which a cache hit does not import."""
        self.stream: Stream | None = None
        """A GPU's, once it is open."""

    @property
    def target(self) -> Any:
        """The `halide.Target` to schedule for."""
        import halide

        return halide.get_host_target()

    @property
    def numba_target(self) -> Target:
        from benchyard.workers.devices.numba_backend.target import list_host_targets

        return list_host_targets()[0]

    def allocate(self, shape: Shape, dtype: DTypeLike) -> Buffer:
        """An aligned buffer of zeros."""
        import numpy as np

        size = size_in_bytes(shape, dtype)
        memory = np.zeros(size + ALIGNMENT_BYTES, np.uint8)
        start = -memory.ctypes.data % ALIGNMENT_BYTES
        return self.wrap(memory[start : start + size].view(dtype).reshape(shape))

    @abstractmethod
    def wrap(self, array: NDArray[Any]) -> Buffer:
        """A buffer over memory that the caller owns."""

    @abstractmethod
    def upload(self, *buffers: Buffer) -> None:
        """Make the device see what the host wrote."""

    @abstractmethod
    def download(self, *buffers: Buffer) -> None:
        """Wait for submitted work, and make the host see what the device wrote."""

    def compile(self, code: Any, arguments: Sequence[Any] | None = None, **options: Any) -> Kernel:
        """Load a Numba, Triton or Halide kernel, or a NumPy function that writes into its last
        arguments.

        `arguments` orders a Halide pipeline's inputs; the default is Halide's `infer_arguments`.
        `options` are a Triton kernel's `grid`, constants and launch options.
        """
        is_reference = isinstance(code, KernelReference)
        library = code.compiler if is_reference else type(code).__module__.partition(".")[0]
        if is_reference:
            self.compilers.add(library)
        if library == "triton":
            return self.load_triton(code, **options)
        if options:
            raise TypeError(f"only a Triton kernel takes options, got {', '.join(options)}")
        if library == "numba":
            return self.load_numba(code)
        if library != "halide":
            return self.load_function(code)
        from benchyard.workers.devices.halide_compiler import compile_pipeline

        started = time.perf_counter()
        object_code = compile_pipeline(code, arguments, self.target, self.cache)
        if not object_code.was_cached:
            self.compile_seconds += time.perf_counter() - started
        return self.load_object(object_code)

    def load_numba(self, code: Any) -> Kernel:
        """Load a `numba.njit` function, or a `KernelReference` to one."""
        if isinstance(code, KernelReference):
            from benchyard.workers.devices.numba_backend.compiler import specialize_on_bind

            return specialize_on_bind(self, code)
        return self.load_function(code)

    def load_numba_object(self, code: NumbaObject) -> Kernel:
        skip(f"a Numba kernel runs on cpu and dsp, not on {self.kind}:{self.engine}")

    def load_triton(self, code: Any, **options: Any) -> Kernel:
        """Load a `triton.jit` function, or a `KernelReference` to one."""
        skip(f"a Triton kernel runs on gpu:cuda and gpu:emulated, not on {self.kind}:{self.engine}")

    def build_cached(self, path: Path, build: Callable[[str], object]) -> None:
        """Unless `path` exists, create it with `build`, and add the time to `compile_seconds`."""
        if not path.exists():
            started = time.perf_counter()
            rebuild(path, build)
            self.compile_seconds += time.perf_counter() - started

    @abstractmethod
    def load_function(self, function: Callable[..., Any]) -> Kernel: ...

    @abstractmethod
    def load_object(self, code: ObjectCode) -> Kernel: ...

    def submit(self, kernel: Kernel, *arguments: Any) -> Fence:
        return kernel.bind(*arguments)()

    def wait(self, fence: Fence) -> None:
        """Return once the submission behind `fence` has finished."""
        self.synchronize()

    @abstractmethod
    def synchronize(self) -> None:
        """Return once everything submitted has finished."""

    @abstractmethod
    def library_version(self) -> str:
        """A version query that the host-side library answers alone."""

    @abstractmethod
    def version(self) -> str:
        """A version query that crosses to the device and back."""

    def evict_cache(self) -> None:
        """Push the case's data out of the device's caches."""
        skip(f"`cache: cold` is not available on {self.kind}:{self.engine}")

    def open_stream(self) -> None:  # noqa: B027 (only a GPU has one)
        """Before a case that runs in this process. A program opens the device for itself."""

    def conditions(self) -> dict[str, Any]:
        """What varies and may explain a sample, such as clocks and throttling."""
        return {}

    def processes(self) -> set[int] | None:
        """The ids of those that use the device, if it can tell."""
        return None

    def estimate(self, work: Work) -> dict[str, Reading]:
        """Metrics that a simulator computes in place of the host's clock."""
        return {}

    def close(self) -> None:  # noqa: B027 (most devices hold nothing)
        """Release what outlives the process."""


def size_in_bytes(shape: Shape, dtype: DTypeLike) -> int:
    import numpy as np

    elements = math.prod(shape) if isinstance(shape, Sequence) else shape
    return elements * np.dtype(dtype).itemsize


def arrays_of(arguments: Sequence[Any]) -> list[Any]:
    return [each.array if isinstance(each, Buffer) else each for each in arguments]
