"""From a case's rounds to its metrics."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence

from benchyard.messages import Better, Report
from benchyard.stats.summary import Estimate, summarize
from benchyard.workers.batch import Measurement
from benchyard.workers.devices.host import nominal_clock_hz

_RATE_UNITS = {"items": "items/s", "bytes": "B/s", "flops": "flop/s"}
# Beyond any device so far. For a core: 6 GHz, with a matrix unit's 2,048 operations and a
# first-level cache's 256 bytes in each cycle.
_PEAKS = {
    "cpu": {"flops_per_second": 6e9 * 2048, "bytes_per_second": 6e9 * 256},
    "gpu": {"flops_per_second": 5e16, "bytes_per_second": 2e14},
}
_host_clock_hz = functools.cache(nominal_clock_hz)


def metrics_of(
    reports: Sequence[Report], first: Report, confidence: float
) -> dict[str, Measurement]:
    """`first` may be a round that does not count. It is the one that compiles."""
    # A GPU's events may be believed in one round and not in the next.
    seen = Counter(name for report in reports for name in report.readings)
    metrics = {
        name: _measurement(name, reports, confidence)
        for name, rounds in seen.items()
        if 2 * rounds > len(reports)
    }
    if "compile" in first.readings:
        metrics["compile"] = _measurement("compile", [first], confidence)
    time = metrics["time"]
    for name, amount in first.amounts.items() if time.best[0] > 0 else ():
        rate = functools.partial(float.__truediv__, float(amount))
        metrics[f"{name}_per_second"] = _derived(
            time, rate, _RATE_UNITS[name], "higher", time.estimated
        )
    for phase in first.phases:
        if f"{phase}_cycles" not in metrics and (hertz := _host_clock_hz()):
            # The nominal clock is not the one that the core ran at, hence an estimate.
            metrics[f"{phase}_cycles"] = _derived(
                metrics[phase], hertz.__mul__, "cycles", "lower", estimated=True
            )
    return metrics


def is_above_any_peak(metrics: dict[str, Measurement], kind: str, threads: int) -> bool:
    """Then the work was not waited for, or not done, or is declared wrongly."""
    return any(
        name in metrics and metrics[name].estimate.value > peak * threads
        for name, peak in _PEAKS.get(kind, {}).items()
    )


def _measurement(name: str, reports: Sequence[Report], confidence: float) -> Measurement:
    readings = [report.readings[name] for report in reports if name in report.readings]
    kind, rounds = readings[0], [reading.samples for reading in readings]
    highest = max(map(max, rounds))
    if name == "max_error":
        estimate = Estimate(highest)
    elif kind.exact and min(map(min, rounds)) == highest:
        estimate = Estimate(highest, highest, highest)
    else:
        estimate = summarize(rounds, confidence)
    return Measurement.of(kind, rounds, estimate)


def _derived(
    seconds: Measurement,
    convert: Callable[[float], float],
    unit: str,
    better: Better,
    estimated: bool,
) -> Measurement:
    source = seconds.estimate
    ends = sorted(convert(end) for end in (source.low, source.high) if end is not None)
    best, worst = ((convert(value), index) for value, index in (seconds.best, seconds.worst))
    estimate = Estimate(convert(source.value), *ends)
    return Measurement(unit, better, estimated, estimate, best, worst, rounds=[])
