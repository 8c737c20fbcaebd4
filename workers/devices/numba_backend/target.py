"""The instruction sets that kernels are compiled for."""

from __future__ import annotations

import functools
import platform
from dataclasses import dataclass
from typing import Literal

from benchyard.workers.devices.dsp.hexagon import protocol


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    cpu: str
    features: str
    vector_bytes: int
    register_count: int
    dot_operands: Literal["u8*u8", "u8*s8", "s16*s16"]
    """The types that the dot-product instruction multiplies and adds into each 32-bit lane."""
    dot_intrinsic: str | None
    """None expands the dot product into multiplications and additions."""

    @property
    def is_hexagon(self) -> bool:
        return self.triple.startswith("hexagon")


_X86, _ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"

AVX512_VNNI = Target(
    "avx512_vnni", _X86, "x86-64-v4", "+avx512vnni", 64, 32, "u8*s8", "x86.avx512.vpdpbusd.512"
)
AVX512 = Target("avx512", _X86, "x86-64-v4", "", 64, 32, "s16*s16", "x86.avx512.pmaddw.d.512")
AVX_VNNI = Target(
    "avx_vnni", _X86, "x86-64-v3", "+avxvnni", 32, 16, "u8*s8", "x86.avx512.vpdpbusd.256"
)
# The other exact route, `vpmaddubsw`, saturates at 16 bits.
AVX2 = Target("avx2", _X86, "x86-64-v3", "", 32, 16, "s16*s16", "x86.avx2.pmadd.wd")
SSE2 = Target("sse2", _X86, "x86-64", "", 16, 16, "s16*s16", "x86.sse2.pmadd.wd")
NEON_DOTPROD = Target(
    "neon_dotprod", _ARM, "generic", "+dotprod", 16, 32, "u8*u8", "aarch64.neon.udot.v4i32.v16i8"
)
NEON = Target("neon", _ARM, "generic", "", 16, 32, "u8*u8", None)
HEXAGON = Target(
    "hvx",
    protocol.TRIPLE,
    f"hexagonv{protocol.ARCHITECTURE}",
    # LLD cannot link references to a small-data section.
    f"+hvxv{protocol.ARCHITECTURE},+hvx-length{protocol.VECTOR_BYTES}b,-small-data",
    protocol.VECTOR_BYTES,
    32,
    "u8*u8",
    "hexagon.V6.vrmpyubv.acc.128B",
)

_V3_FEATURES = {"avx2", "fma", "bmi", "bmi2", "f16c", "lzcnt", "movbe"}
_V4_FEATURES = _V3_FEATURES | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
# The fastest first, each with the processor features that it requires, as LLVM names them.
_HOST_TARGETS: dict[Target, set[str]] = {
    AVX512_VNNI: _V4_FEATURES | {"avx512vnni"},
    AVX512: _V4_FEATURES,
    AVX_VNNI: _V3_FEATURES | {"avxvnni"},
    AVX2: _V3_FEATURES,
    SSE2: set(),
    NEON_DOTPROD: {"dotprod"},
    NEON: set(),
}


@functools.cache
def list_host_targets() -> list[Target]:
    """Return the targets that this processor can run, the fastest first."""
    import llvmlite.binding as llvm

    features = {name for name, is_present in llvm.get_host_cpu_features().items() if is_present}
    return [
        target
        for target, required in _HOST_TARGETS.items()
        if target.triple.startswith(platform.machine()) and required <= features
    ]
