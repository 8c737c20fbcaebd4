"""The checks, by group. Each gives whether it passed, and the figures that say so."""

from collections.abc import Callable
from functools import partial

from gpu_checks.trials import TrialFailed, Trials
from scoreboard import score

Verdict = tuple[bool, str]
KNOWN, PEERS = "benchmarks/gpu_checks/known_work.py", "benchmarks/gpu_checks/torch_peers.py"
TRITON_FEATURES = "benchmarks/gpu_checks/triton_features.py"
SWEEP = [(8, 10**6), *((x, y) for x in (16, 32, 64) for y in (10**4, 3 * 10**4, 10**5))]


def shown(values: dict[str, float]) -> str:
    names = ("time", "device_time", "launch", "host_time", "do_bench")
    return ", ".join(f"{x} {values[x] * 1e6:.1f} us" for x in names if x in values)


def output(trials: Trials, place: str, **params: object) -> Verdict:
    result = trials.run(place, rounds=1, **params)
    return result.checked, f"{shown(result.values)}; timer {result.info['timer']}"


def measure_bandwidth(trials: Trials, name: str, **params: object) -> Verdict:
    """Only the output is judged."""
    result = trials.run(name, rounds=1, **params)
    rate = result.amounts["bytes"] / result.values["time"]
    return result.checked, f"{rate / 1e12:.2f} TB/s ({shown(result.values)})"


def measure_ceiling(trials: Trials, probe: str, **params: object) -> Verdict:
    """Only the output is judged."""
    result = trials.run(probe, rounds=1, module="probes", **params)
    amount, unit = ("bytes", "TB/s") if probe == "copy" else ("flops", "Tflop/s")
    return result.checked, f"{result.amounts[amount] / result.values['time'] / 1e12:.4g} {unit}"


def known_duration(trials: Trials, microseconds: int, cold: bool = False) -> Verdict:
    result = trials.run(f"{KNOWN}:spin", cold, microseconds=microseconds)
    # A kernel also takes a few microseconds to start and end.
    error = abs(result.values["time"] * 1e6 - microseconds)
    passed = result.info["timer"] == "events" and error < 0.01 * microseconds + 6
    return passed, f"{shown(result.values)}; {result.info}"


def never_free(trials: Trials, way: str) -> Verdict:
    result = trials.run(f"{KNOWN}:spin", microseconds=2000, way=way)
    passed = result.info["timer"] == "host" and 0.99 < result.values["time"] / 0.002 < 1.1
    return passed, shown(result.values)


def eviction(trials: Trials) -> Verdict:
    warm, cold = (trials.run(f"{KNOWN}:chase", cold).values for cold in (False, True))
    ratio = cold["time"] / warm["time"]
    return ratio > 1.3, f"cold is {ratio:.2f}x warm ({shown(warm)})"


def peak_memory(trials: Trials) -> Verdict:
    mebibytes = trials.run(f"{KNOWN}:chase", cold=True, rounds=1).values["peak_memory"] / 2**20
    return 64 <= mebibytes <= 72, f"{mebibytes:.0f} MiB, with 64 allocated"


def recovery(trials: Trials, fault: str, error: str) -> Verdict:
    try:
        trials.run(f"{KNOWN}:chase", rounds=1, fault=fault)
    except TrialFailed as failure:
        after = trials.run(f"{KNOWN}:chase", rounds=1)
        return error in str(failure), f"{str(failure).splitlines()[0]}; then {shown(after.values)}"
    return False, "the fault went unnoticed"


def do_bench(trials: Trials, operation: str, side: int, metric: str = "time") -> Verdict:
    """`do_bench` clears the cache before each call."""
    result = trials.run(f"{PEERS}:beside_do_bench", cold=True, operation=operation, side=side)
    error = result.values[metric] / result.values["do_bench"] - 1
    return abs(error) <= 0.03, f"{error:+.1%} ({shown(result.values)}) {result.info}"


def compare_sparse_xent(trials: Trials, batch: int, classes: int) -> Verdict:
    targets = {"torch": 2, "torch_compile": 1}
    return _compare_with_peers(trials, "sparse_xent", targets, batch=batch, classes=classes)


def compare_matmul(trials: Trials, side: int) -> Verdict:
    """The bare `torch._int_mm` has no target: it does not pack its operands or apply offsets."""
    size = {"m": side, "n": side, "k": side}
    passed, figures = _compare_with_peers(trials, "quantized_matmul", {"torch": 1}, **size)
    bare = trials.run(f"{PEERS}:quantized_matmul", **size).values
    return passed, f"{figures}; bare torch._int_mm {shown(bare)}"


def _compare_with_peers(
    trials: Trials, name: str, targets: dict[str, float], **size: int
) -> Verdict:
    """`targets` has the minimum speed-up over each peer."""
    ours = trials.run(name, **size).values
    passed, figures = True, f"triton {shown(ours)}"
    for peer, target in targets.items():
        theirs = trials.run(name, implementation=peer, **size).values
        speedup, label = theirs["time"] / ours["time"], " x ".join(map(str, size.values()))
        score(f"{name} on a GPU, {label}: speed-up over {peer}", speedup, target)
        passed &= speedup >= target
        figures += f"; {peer} {shown(theirs)}"
    return passed, figures


def beside_a_copy(trials: Trials, dtype: str, least: float = 0.85) -> Verdict:
    """The filter must read and write each byte once, as a copy of the image does."""
    ours = trials.run("avg_filter", dtype=dtype, width=4096, height=2048, channels=4).values
    copy = trials.run(f"{PEERS}:copy", elements=4096 * 2048 * 4).values
    share = copy["time"] / ours["time"]
    score(f"avg_filter on a GPU, {dtype}: share of a copy's bandwidth", share, least)
    return share >= least, f"{share:.0%} of a copy (ours {shown(ours)}; copy {shown(copy)})"


GROUPS: dict[str, list[Callable[[Trials], Verdict]]] = {
    "timer": [
        *(partial(known_duration, microseconds=x) for x in (100, 2000, 50_000)),
        partial(known_duration, microseconds=100, cold=True),
        *(
            partial(never_free, way=way)
            for way in ("waits", "other_stream", "both_streams", "waits_on_other", "slow_launch")
        ),
        partial(eviction),
        partial(peak_memory),
    ],
    "faults": [
        partial(recovery, fault="address", error="CUDA_ERROR_ILLEGAL_ADDRESS"),
        partial(recovery, fault="memory", error="CUDA_ERROR_OUT_OF_MEMORY"),
    ],
    "outputs": [
        *(partial(output, place=x) for x in ("noop", "call_overhead", "quantized_matmul")),
        partial(output, place="quantized_matmul", m=67, n=131, k=29, a_min=-12.0, transpose_a=True),
        partial(output, place="quantized_matmul", m=1, n=513, k=1025, transpose_b=True),
        partial(output, place="sparse_xent"),
        partial(output, place="sparse_xent", batch=3, classes=1),
        partial(output, place="sparse_xent", batch=5, classes=200_003),
        *(partial(output, place="memory_add", memory=x) for x in ("shared", "file", "heap")),
        partial(output, place="avg_filter"),
        partial(output, place="avg_filter", width=37, height=5, channels=3, dtype="float32"),
        *(partial(output, place="async_add_sub", iterations=x) for x in (1, 10)),
        partial(output, place=f"{TRITON_FEATURES}:scale_with_descriptor"),
    ],
    "shapes": [
        *(
            partial(measure_bandwidth, name="sparse_xent", batch=batch, classes=classes)
            for batch, classes in ((2**20, 10), (4096, 1000), (2047, 10_001), (1, 2**24))
        ),
        *(
            partial(measure_bandwidth, name="avg_filter", width=x, height=y, channels=z)
            for x, y, z in ((4099, 2047, 3), (8192, 4096, 1), (2, 2**22, 4), (2**23, 1, 4))
        ),
        *(
            partial(measure_bandwidth, name="quantized_matmul", m=m, n=n, k=k)
            for m, n, k in ((2047, 2049, 2051), (2**18, 8, 64), (8, 2**14, 4096), (4096, 4096, 1))
        ),
        partial(measure_bandwidth, name="memory_add", rows=4099, cols=2047),
    ],
    "ceilings": [
        partial(measure_ceiling, probe="copy", size=2**28),
        *(
            partial(measure_ceiling, probe="multiply_add", arithmetic=arithmetic)
            for arithmetic in ("int8", "float32", "float64")
        ),
    ],
    "examples": [
        partial(output, place=f"examples/gpu/{name}", rows=4096, columns=1000)
        for name in (
            *(f"with_{x}.py:{x}_softmax" for x in ("cupy", "torch", "triton", "jax")),
            "without_torch.py:compiled_softmax",
        )
    ],
    "do_bench": [
        partial(do_bench, operation="add", side=8192),
        partial(do_bench, operation="softmax", side=8192),
        partial(do_bench, operation="matmul", side=2048),
        # About as short as its launch, which `do_bench` leaves out.
        partial(do_bench, operation="add", side=2048, metric="device_time"),
    ],
    "speed": [
        *(partial(compare_sparse_xent, batch=x, classes=y) for x, y in SWEEP),
        *(partial(beside_a_copy, dtype=x) for x in ("uint32", "float32")),
        *(partial(compare_matmul, side=x) for x in (256, 1024, 2048)),
    ],
}
