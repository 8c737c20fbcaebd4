"""What an alert's changes add up to."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from benchyard.models import Moved, Mute, Series
from benchyard.models.history import Rule
from benchyard.models.wording import case_name, quantity, ratio_in_words

_PHASES = ("upload", "time", "download", "library", "rpc")
_FAULTS = {"wrong": "turned wrong", "failed": "started failing", "missing": "stopped arriving"}


def headline(moved: Sequence[Moved]) -> Moved:
    """`moved` is largest first. A rate only repeats its case's time, and a total its phases'."""
    first = moved[0]
    phases = [x for x in moved if _case(x) == _case(first) and x.series.metric in _PHASES]
    return max(phases, key=_seconds_lost, default=first)


def title(main: Moved, cases: int) -> str:
    series, change = main.series, main.change
    simulated = ", simulated" if series.device.simulated else ""
    who = f"{case_name(series)} ({series.device.label}{simulated})"
    who += f" and {cases - 1} more" if cases > 1 else ""
    if change.before is None or change.after is None:
        # Either the case is missing, or this metric of it.
        what = f"{who}: {series.metric}" if change.rule == "missing" else who
        return f"{what} {_FAULTS[change.rule]}"
    levels = f"{quantity(change.before, series.unit)} to {quantity(change.after, series.unit)}"
    share = f" ({ratio_in_words(change.ratio)[0]})" if change.ratio else ""
    verb = "crept" if change.rule == "creep" else "went"
    return f"{who}: {series.metric} {verb} from {levels}{share}"


def covers(mute: Mute, alert_id: int, series: Series, rule: Rule) -> bool:
    name = series.benchmark
    return (
        mute.project == series.project
        and mute.alert in (None, alert_id)
        and mute.metric in (None, series.metric)
        and mute.rule in (None, rule)
        # A name such as `test[8]` reads as a pattern that it does not match.
        and (mute.benchmark in (None, name) or fnmatchcase(name, mute.benchmark or ""))
    )


def _case(moved: Moved) -> tuple[str, str]:
    return case_name(moved.series), moved.series.device.device_class


def _seconds_lost(moved: Moved) -> float:
    return abs((moved.change.after or 0) - (moved.change.before or 0))
