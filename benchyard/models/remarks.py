"""What is worth saying beside a result's number."""

from collections.abc import Iterable

from benchyard.models.result import Metric, Result

_RATES = ("flops_per_second", "bytes_per_second", "items_per_second")
_FLAGS = {
    "drifting": "its time was still moving when the warm-up ended; raise measure.max_seconds",
    "above_peak": "its rate is above any device's peak: is the work waited for and well declared?",
    "launch_bound": "launching takes longer than its kernels, whose own time is device_time",
    "other_stream": "the default stream's events missed some of its work, so the host timed it",
    "throttled": "the card slowed itself during some samples; see info.throttled_samples",
    "other_processes": "other processes were using the card",
}
_SHORT_OF_PRECISION = {
    "max_seconds": "time ran out before the interval was within measure.precision",
    "max_rounds": "the rounds ran out before the interval was within measure.precision",
}


def cautions(result: Result, in_comparison: bool = False) -> list[str]:
    if result.status != "ok":
        return [f"{result.status}: {result.error}"] if result.error else []
    notes = [note for flag, note in _FLAGS.items() if result.info.get(flag)]
    if not in_comparison:
        stopped, time = str(result.info.get("stopped")), result.metrics.get("time")
        if stopped in _SHORT_OF_PRECISION and time and not time.estimated:
            notes.append(_SHORT_OF_PRECISION[stopped])
        if not result.checked:
            notes.append("its output was not checked")
    return notes


def rate_of(result: Result) -> Metric | None:
    return next((result.metrics[name] for name in _RATES if name in result.metrics), None)


def lead_metric(results: Iterable[Result]) -> str:
    names = {name for result in results for name in result.metrics}
    return "time" if "time" in names else min(names, default="time")


def share_in_words(result: Result) -> str | None:
    """Of its roofline."""
    # An uploaded result's `info` may hold anything.
    match result.info.get("roofline"):
        case {"share": float(share), "bound": "memory" | "compute" as bound}:
            return f"{share:.0%} of {bound}" if share >= 0.01 else f"<1% of {bound}"
    return None
