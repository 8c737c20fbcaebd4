"""`history`."""

import shutil
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from benchyard.cli.backend import backend
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.plot import plot
from benchyard.cli.times import shown_time
from benchyard.errors import NotFound
from benchyard.models import Change, Point, Series, SeriesQuery
from benchyard.models.wording import (
    assignments,
    case_name,
    change_in_words,
    commit_range,
    differences_in_words,
    quantity,
)

if TYPE_CHECKING:
    from benchyard.cli.backend import Backend

_MOST_PLOTS = 6


def show(
    words: Sequence[str],
    wanted: Mapping[str, str | None],
    branch: str | None,
    series_id: int | None,
    as_json: bool,
) -> None:
    with backend() as yard:
        found = [yard.one_series(series_id)] if series_id else _find(yard, words, wanted)
        found.sort(key=lambda x: (*_case(x), x.metric))
        shown = found if as_json or len(found) <= _MOST_PLOTS else []
        histories = [(x, yard.history(x.id, branch), yard.changes(x.id, branch)) for x in shown]
    if as_json:
        keys = ("series", "points", "changes")
        print_json({"items": [dict(zip(keys, x, strict=True)) for x in histories], "next": None})
    elif not found:
        raise NotFound("no series matches; `benchyard run` and `benchyard import` make them")
    elif not shown:
        _list(found)
    else:
        for history in histories:
            _draw(*history)


def _find(yard: Backend, words: Sequence[str], wanted: Mapping[str, str | None]) -> list[Series]:
    """An exact name wins over a part of one, and `time` over other metrics."""
    names = [word for word in words if "=" not in word]
    exact = words and yard.series(SeriesQuery.read({**wanted, "benchmark": words[0]}))
    found = exact or yard.series(SeriesQuery.read({**wanted, "search": " ".join(names) or None}))
    for word in words[1:] if exact else set(words) - set(names):
        found = [x for x in found if _has(x, word)]
    if wanted["metric"]:
        return found
    timed = {_case(x) for x in found if x.metric == "time"}
    return [x for x in found if x.metric in ("time", "packets") or _case(x) not in timed]


def _has(series: Series, word: str) -> bool:
    if "=" in word:
        stated = {**series.params, "threads": series.threads}
        return any(assignments({name: value}) == word for name, value in stated.items())
    return word.lower() in f"{case_name(series)} {series.device.device_class}".lower()


def _case(series: Series) -> tuple[str, str, str]:
    return series.project, case_name(series), series.device.device_class


def _device(series: Series) -> str:
    cold = ", cold cache" if series.cache == "cold" else ""
    return series.device.device_class + (" (simulated)" if series.device.simulated else "") + cold


def _list(found: Sequence[Series]) -> None:
    print_table(
        ("series", "project", "case", "metric", "device"),
        ((x.id, x.project, case_name(x), x.metric, _device(x)) for x in found),
    )
    print(f"\nTo plot, narrow these down to {_MOST_PLOTS} with more words, or give --series.")


def _draw(series: Series, points: Sequence[Point], changes: Sequence[Change]) -> None:
    estimate = "estimated " if series.estimated else ""
    print(harmless(f"{case_name(series)} on {_device(series)}: {estimate}{series.metric}"))
    if not points:
        others = ", ".join(series.branches)
        print(harmless(f"No point on this branch{others and f'; try --branch with: {others}'}.\n"))
        return
    places = {point.result: index for index, point in enumerate(points)}
    marks = {index: "e" for index, point in enumerate(points) if point.environment}
    marks |= {
        places[x.result]: "?" if x.provisional else "^" for x in changes if x.result in places
    }
    width = shutil.get_terminal_size().columns
    print("\n".join(plot([point.value for point in points], series.unit, marks, width)))
    first, last = (x.revision or shown_time(x.measured_at) for x in (points[0], points[-1]))
    span = f"{len(points)} points from {first} to {last}" if points[1:] else f"1 point, at {last}"
    print(
        harmless(
            f"Series {series.id} in {series.project}: {span}. "
            f"The last is {quantity(points[-1].value, series.unit)}; {series.better} is better."
        )
    )
    events = [(places.get(x.result, 0), "?" if x.provisional else "^", _said(x)) for x in changes]
    events += [
        (index, "e", differences_in_words(x.environment))
        for index, x in enumerate(points)
        if x.environment
    ]
    for index, mark, text in sorted(events):
        point = points[index]
        print(harmless(f"  {mark} {shown_time(point.measured_at)}, result {point.result}: {text}"))
    print()


def _said(change: Change) -> str:
    parts = [
        change_in_words(change.ratio, change.worse),
        change.rule,
        commit_range(change.previous_revision, change.revision),
        "since recovered" if change.recovered and change.worse else "",
        f"alert {change.alert}" if change.alert else "",
    ]
    return ", ".join(filter(None, parts)).strip()
