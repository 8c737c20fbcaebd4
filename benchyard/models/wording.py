"""Numbers and cases in words, the same wherever people read them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from pydantic_core import to_json

from benchyard.messages import STATUSES
from benchyard.models.alert import Alert
from benchyard.models.comparison import BreakEven
from benchyard.models.device import Device
from benchyard.models.job import Job
from benchyard.models.schedule import Firing
from benchyard.models.source import Revision

_TIME_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns"))
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""))
_COUNTED, _UNSCALED = ("packets", "instructions"), ("", "%", "count")
CAUSES = {"code": "the code", "machine": "the machine or its environment", "noise": "noise"}


class OfCase(Protocol):
    @property
    def benchmark(self) -> str: ...
    @property
    def params(self) -> dict[str, Any]: ...
    @property
    def implementation(self) -> str: ...
    @property
    def threads(self) -> int: ...


class Measured(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def unit(self) -> str: ...
    @property
    def estimated(self) -> bool: ...


class DeviceLabels:
    """Short names, with the model's added where two classes would have the same."""

    def __init__(self, devices: Iterable[Device]) -> None:
        classes = {x.device_class: x for x in devices}.values()
        self._counts = Counter(x.label for x in classes)
        self._namesakes = Counter((x.label, x.name) for x in classes)

    def __call__(self, device: Device) -> str:
        says_so_itself = device.engine == "emulated"
        return self.bare(device) + (
            " (simulated)" if device.simulated and not says_so_itself else ""
        )

    def bare(self, device: Device) -> str:
        """For a place that has another way to say that it is simulated."""
        if self._namesakes[device.label, device.name] > 1 and device.name:
            # One processor, whole and split.
            return device.device_class
        model = f" {device.name or device.device_class}" if self._counts[device.label] > 1 else ""
        return device.label + model


class CaseLabels:
    """The parameters that tell a benchmark's cases apart."""

    def __init__(self, items: Iterable[OfCase]) -> None:
        first: dict[str, Mapping[str, Any]] = {}
        self.varying = defaultdict[str, set[str]](set)
        for item in items:
            other, varying = (
                first.setdefault(item.benchmark, item.params),
                self.varying[item.benchmark],
            )
            for name, value in item.params.items():
                if name not in varying and other.get(name) != value:
                    varying.add(name)

    def __call__(self, item: OfCase) -> str:
        varying = self.varying[item.benchmark]
        return assignments({x: value for x, value in item.params.items() if x in varying})

    def or_first(self, item: OfCase) -> str:
        """Where none varies, the first few, which tend to be the sizes."""
        return self(item) or assignments({x: item.params[x] for x in list(item.params)[:3]})


def quantity(value: float, unit: str) -> str:
    """Four significant digits, which is one more than a 1% interval needs."""
    if unit in _COUNTED:
        return f"{value:,.0f} {unit}"
    if unit in _UNSCALED:
        return f"{value:.4g} {unit}".rstrip()
    size, name = fitting_unit(value, unit)
    scaled = value / size
    decimals = max(3 - math.floor(math.log10(abs(scaled))), 0) if scaled else 0
    return f"{scaled:.{decimals}f} {name}"


def fitting_unit(value: float, unit: str) -> tuple[float, str]:
    """The multiple of the unit in which the value reads best: its size and its name."""
    if unit in (*_COUNTED, *_UNSCALED):
        return 1, unit
    scales = _TIME_UNITS if unit == "s" else [(size, prefix + unit) for size, prefix in _PREFIXES]
    return next((each for each in scales if abs(value) >= each[0]), scales[-1])


def interval(metric: Measured) -> str:
    if metric.estimated:
        return ""
    if metric.value is None or metric.low is None or metric.high is None:
        return "one round"
    reach = max(metric.high - metric.value, metric.value - metric.low)
    if reach <= abs(metric.value) / 4:
        return f"±{reach and reach / abs(metric.value):.1%}"
    # Too lopsided for one figure.
    return f"{quantity(metric.low, metric.unit)} to {quantity(metric.high, metric.unit)}"


def duration(seconds: float) -> str:
    """Roughly, for how long people wait."""
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 or noun.endswith("s") else "s")


def tally(job: Job | Firing) -> str:
    assert job.counts
    counts = [f"{count} {x}" for x in STATUSES if (count := getattr(job.counts, x))]
    left = job.counts.total - job.counts.done
    return ", ".join([*counts, f"{left} to go"] if left else counts)


def assignments(params: dict[str, Any]) -> str:
    return " ".join(
        f"{name}={to_json(value).decode().strip(chr(34))}" for name, value in params.items()
    )


def case_name(item: OfCase) -> str:
    implementation = "" if item.implementation == "default" else item.implementation
    threads = f"threads={item.threads}" if item.threads > 1 else ""
    return " ".join(
        filter(None, [item.benchmark, assignments(item.params), implementation, threads])
    )


def ratio_in_words(
    ratio: float | None, low: float | None = None, high: float | None = None, exact: bool = False
) -> tuple[str, str]:
    """The ratio and its interval: as percentages, or as factors where those would mislead."""
    if ratio is None:
        return "", ""
    if exact and 0.5 < ratio < 2:
        return f"{100 * (ratio - 1):+.3g}%", "exact"
    shown = "{:+.1%}".format if 0.5 < ratio < 2 else lambda x: f"{x + 1:.3g}x"
    return shown(ratio - 1), f"{shown(low - 1)} to {shown(high - 1)}" if low and high else ""


def change_in_words(ratio: float | None, worse: bool) -> str:
    """A rate that fell to a quarter is 4x worse, and not 0.25x."""
    size = ratio_in_words(1 / ratio if ratio and ratio <= 0.5 else ratio)[0]
    return f"{size} {'worse' if worse else 'better'}".strip()


def commit_range(good: Revision | None, bad: Revision | None) -> str:
    """As git spells it: what is in the second and not in the first."""
    ends = (x.commit[:10] for x in (good, bad) if x and x.commit)
    return "..".join(dict.fromkeys(ends))


def differences_in_words(differences: Mapping[str, tuple[Any, Any]]) -> str:
    return "; ".join(
        f"{name} {'none' if old is None else old} -> {'none' if new is None else new}"
        for name, (old, new) in differences.items()
    )


def alert_facts(alert: Alert) -> list[str]:
    facts = {
        "Cause": alert.cause and CAUSES[alert.cause],
        "Culprit": alert.culprit,
        "Branch": alert.branch,
        "Commits": commit_range(alert.good, alert.bad),
        "Phase": alert.phase,
        "Environment": differences_in_words(alert.environment),
        "Rule": alert.rule,
    }
    return [f"{name}: {text}" for name, text in facts.items() if text]


def break_even_in_words(x: BreakEven) -> str:
    simulated = ", by simulation" if x.simulated else ""
    return f"{case_name(x)}: offloading {crossing_in_words(x)}{simulated}"


def crossing_in_words(x: BreakEven) -> str:
    if x.size:
        measured = f"it loses at {x.loses_at:g} and wins at {x.wins_at:g}"
        return f"wins from about {x.axis} = {x.size:.3g} ({measured})"
    if x.wins_at:
        return f"wins at every size, from {x.axis} = {x.wins_at:g}"
    return f"does not win up to {x.axis} = {x.loses_at:g}"
