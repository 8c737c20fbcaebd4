"""The built-ins' Hexagon packets with `numba`, over those with `halide`. It needs both."""

import argparse
import pkgutil
from contextlib import closing

from kernels import CACHE, cases, format_case
from scoreboard import score, unmeasured

from benchyard.definition import Skipped
from benchyard.workers.devices.discovery import Gap
from benchyard.workers.devices.dsp.discovery import discover
from benchyard.workers.runner.checking import verify

MAX_RATIO = 1.1
# The first case of each kernel has the target.
CASES = {
    "quantized_matmul": [
        *cases("m n k", (256, 256, 256), (1024, 1024, 1024), (3, 5, 7), (127, 129, 65)),
        *cases("m n k", (1, 4096, 4096), (4096, 1, 4096), (20_000, 16, 64), (2000, 2000, 9)),
        {"transpose_a": True},
        {"transpose_b": True},
    ],
    "sparse_xent": cases("batch classes", (16, 10_000), (1, 1), (3, 17), (5000, 10), (257, 1001)),
    "avg_filter": cases(
        "width height channels dtype",
        (4096, 2048, 4, "uint32"),
        (641, 479, 3, "uint32"),
        (5, 3, 1, "uint32"),
        (7, 10_001, 3, "uint32"),
        (30_001, 3, 4, "uint32"),
        (641, 479, 3, "float32"),
    ),
    "memory_add": cases("rows cols", (3, 4), (301, 333)),
    "async_add_sub": cases("rows cols", (2, 3), (301, 333)),
}


def count_packets(device, name: str, implementation: str, params: dict) -> int:
    built_in = pkgutil.resolve_name(f"benchyard.workers.kernels.{name}:{name}")
    work = built_in(device, implementation, **params)
    verify(work, device)
    return device.traffic_of(work.run).packets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(CASES))
    parser.add_argument("--targets", action="store_true", help="only the cases that have a target")
    options = parser.parse_args()
    spec = next(found for found in discover(CACHE) if found.engine == "hexagon")
    if isinstance(spec, Gap):
        unmeasured("Kernels on Hexagon", f"{spec.reason}; {spec.cure}")
        return
    with closing(pkgutil.resolve_name(spec.driver)(spec, 1, CACHE)) as device:
        for name in options.kernels:
            for params in CASES[name][: 1 if options.targets else None]:
                try:
                    halide, numba = (
                        count_packets(device, name, implementation, params)
                        for implementation in ("halide", "numba")
                    )
                except Skipped as reason:
                    unmeasured("Kernels on Hexagon", str(reason))
                    return
                label = f"{name} {format_case(params)} on Hexagon: packets over Halide's"
                score(label, numba / halide, MAX_RATIO, at_most=True, note=f"{numba:,} packets")


if __name__ == "__main__":
    main()
