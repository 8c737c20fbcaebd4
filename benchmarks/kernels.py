"""The `numba` kernels on the CPU beside Halide and the peers, on published and awkward sizes.

All sides of a case share one process, and take turns in a shuffled order. A ratio is the median,
over the rounds, of the peer's time over ours. Every output is checked first.
"""

import argparse
import itertools
import os
import pkgutil
import random
import statistics
import sys
import time
import timeit
from pathlib import Path

from scoreboard import score, unmeasured

ROOT = Path(__file__).resolve().parents[1]
# The peers' interpreter has no Benchyard installed.
sys.path.insert(1, str(ROOT))

CACHE = ROOT / ".venv/kernels"
TRANSPOSED = [{"transpose_a": True}, {"transpose_b": True}]


def cases(names: str, *rows: tuple) -> list[dict]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def images(*rows: tuple) -> list[dict]:
    return cases("width height channels dtype", *((*row, "float32") for row in rows))


SIZES = {
    "sparse_xent": {
        "published": cases(
            "batch classes", (8, 10**6), *itertools.product((16, 32, 64), (10**4, 10**5))
        ),
        "awkward": cases(
            "batch classes", (1, 1), (3, 17), (50_000, 10), (4001, 101), (257, 1001), (1, 2_000_003)
        ),
        "unseen": cases("batch classes", (100_003, 3), (9001, 47), (130, 517), (3, 700_001)),
    },
    "avg_filter": {
        "published": [*images((4096, 2048, 4)), {"dtype": "uint32"}],
        "awkward": images(
            (5, 3, 1), (641, 479, 3), (1920, 1080, 1), (7, 100_001, 3), (300_001, 3, 4)
        ),
        "unseen": images((63, 65, 2), (1279, 721, 4), (33, 30_001, 1), (1_000_003, 1, 1)),
    },
    "quantized_matmul": {
        "published": cases("m n k", (1024, 1024, 1024), (256, 256, 256)),
        "awkward": [
            *cases("m n k", (3, 5, 7), (1001, 999, 1003), (1, 4096, 4096), (20_000, 16, 64)),
            *cases("m n k", (4096, 1, 4096), (32, 32, 30_000), (2000, 2000, 9)),
            *cases("m n k", (7, 3001, 1500), (16, 4096, 4096), (5003, 40, 300)),
            {"m": 1, "n": 4096, "k": 4096, "transpose_b": True},
            *({"m": 512, "n": 512, "k": 512} | each for each in TRANSPOSED),
        ],
        "unseen": cases(
            "m n k", (127, 129, 65), (5, 2750, 3333), (3001, 27, 500), (384, 768, 3072)
        ),
    },
}
# `torch.compile` is a peer on GPUs. Here it would compile C++ for each size.
EXCLUDED = ("numpy", "triton", "torch_compile")
SLOW_PEER = "quantized_matmul", "torch"
"""Without VNNI it is 40 times slower than the others, and would take most of the run."""
TURN_SECONDS = 0.02
# A library's idle threads spin for a while, and would slow the next one's turn.
SETTLE_SECONDS = 0.03


def checked_calls(name: str, params: dict, device) -> dict:
    from benchyard.definition import Skipped
    from benchyard.workers.kernels.probes import copy
    from benchyard.workers.runner.checking import verify

    built_in, calls = pkgutil.resolve_name(f"benchyard.workers.kernels.{name}:{name}"), {}
    for implementation in built_in.implementations:
        if implementation in EXCLUDED or (name, implementation) == SLOW_PEER:
            continue
        try:
            work = built_in(device, implementation, **params)
        except Skipped:
            continue
        verify(work, device)
        calls[implementation], moved = (work.run, 1), work.bytes
    if name == "avg_filter" and moved > 2**27:
        memcpy = copy(device, "numpy", moved)
        calls["memcpy"] = memcpy.run, memcpy.bytes // moved
    return calls


def turn(call, repeats: int, settle: float) -> float:
    """The median seconds for one call."""
    time.sleep(settle)
    timer = timeit.Timer(call)
    number = max(int(0.0005 / min(timer.repeat(2, 1))), 1)
    samples, until = [], time.perf_counter() + TURN_SECONDS
    while len(samples) < 3 or time.perf_counter() < until:
        samples.append(timer.timeit(number) / number / repeats)
    return statistics.median(samples)


def race(name: str, params: dict, device, rounds: int) -> tuple[float, dict[str, float]]:
    """Our seconds, and each peer's ratio."""
    calls = checked_calls(name, params, device)
    settle = SETTLE_SECONDS if device.threads > 1 else 0
    seconds = {side: [] for side in calls}
    for _ in range(rounds):
        for side in random.sample(list(calls), len(calls)):
            seconds[side].append(turn(*calls[side], settle))
    ours = seconds.pop("numba")
    ratios = {x: statistics.median(map(float.__truediv__, y, ours)) for x, y in seconds.items()}
    return statistics.median(ours), ratios


def list_targets(device) -> list[tuple[str, dict, dict[str, float]]]:
    """Each case that has a target, with the ratio to reach over each peer."""
    has_byte_products = device.numba_target.dot_operands != "s16*s16"
    product = {"onnxruntime": 2, "onnxruntime_prepacked": 1}
    return [
        (
            "sparse_xent",
            {"batch": 64, "classes": 10**5},
            {"halide": 1, "torch": 4, "torch_softmax": 1.25},
        ),
        (
            "quantized_matmul",
            dict.fromkeys("mnk", 1024),
            product if has_byte_products else {"onnxruntime": 1.3},
        ),
        *(("avg_filter", {"dtype": dtype}, {"memcpy": 0.9}) for dtype in ("float32", "uint32")),
    ]


def score_targets(device, rounds: int) -> None:
    from benchyard.workers.kernels.implementations import LIBRARIES

    for name, params, targets in list_targets(device):
        ours, ratios = race(name, params, device, rounds)
        others = "".join(f"; {peer} {ratios[peer]:.2f}" for peer in ratios if peer not in targets)
        for peer, target in targets.items():
            label = f"{name} {format_case(params)}, {device.threads}-thread: speed over {peer}"
            if peer in ratios:
                score(label, ratios[peer], target, note=f"ours {ours * 1e3:.2f} ms{others}")
            else:
                unmeasured(label, LIBRARIES[peer].remedy)


def format_case(params: dict) -> str:
    return " ".join(name if value is True else str(value) for name, value in params.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(SIZES))
    parser.add_argument("--sizes", nargs="+", default=["published", "awkward", "unseen"])
    parser.add_argument("--targets", action="store_true", help="only the cases that have a target")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, help="by default 5, or 31 with --targets")
    options = parser.parse_args()
    # Before any library is imported, as in a runner.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    os.environ |= {"OMP_NUM_THREADS": str(options.threads), "OPENBLAS_NUM_THREADS": "1"}
    from benchyard.workers.devices.cpu import CpuDevice, discover
    from benchyard.workers.kernels.implementations import find_missing_implementations

    print("Not installed:", ", ".join(find_missing_implementations()) or "none")
    device = CpuDevice(next(discover(CACHE)), options.threads, CACHE)
    print("Instruction set:", device.numba_target.name)
    if options.targets:
        score_targets(device, options.rounds or 31)
        return
    for name, group in itertools.product(options.kernels, options.sizes):
        for params in SIZES[name][group]:
            ours, ratios = race(name, params, device, options.rounds or 5)
            shown = (f"{side} {ratio:5.2f}x" for side, ratio in ratios.items())
            print(f"{name} {format_case(params):28} {ours * 1e6:9.1f} us", *shown, sep="  ")


if __name__ == "__main__":
    main()
