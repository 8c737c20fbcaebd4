"""Histories: as columns for the script that draws them, and as a small plot about one change."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchyard.api.dashboard.charts.plot import Line, Mark, Plot, Scale, reach
from benchyard.models import Change, Series
from benchyard.models.wording import differences_in_words, fitting_unit, quantity, ratio_in_words
from benchyard.orchestrator.history.points import Points
from benchyard.orchestrator.history.showing import History

_POINTS_BEFORE, _POINTS_AFTER = 40, 20


class Track(NamedTuple):
    series: Series
    name: str
    history: History


def columns(tracks: Sequence[Track], changes: Sequence[Change]) -> dict[str, Any]:
    """Points are evenly spaced, so that repeats of one commit do not hide each other."""
    placed = [_places(x.history.points) for x in tracks]
    hashes = {place: commit for own in reversed(placed) for place, commit in own.items()}
    spots = {place: spot for spot, place in enumerate(sorted(hashes))}
    spots_of = [np.array([spots[place] for place in own], int) for own in placed]

    def column(number: int, name: str) -> list[Any]:
        every = np.full(len(spots), None)
        values = tracks[number].history.points.rows[name]
        known = ~np.isnan(values)
        every[spots_of[number][known]] = values[known]
        return list(every.tolist())

    first, indices = tracks[0], tracks[0].history.points.places()
    size, unit = fitting_unit(first.history.points[-1].value, first.series.unit)
    return {
        "unit": unit,
        "size": size,
        "times": [int(time) for time, _ in spots],
        "commits": [(x := hashes[place]) and x[:10] for place in spots],
        "results": column(0, "result"),
        "lines": [
            {"name": track.name, "estimated": track.series.estimated}
            | {name: column(number, name) for name in ("value", "low", "high")}
            for number, track in enumerate(tracks)
        ],
        "changes": [
            {"at": spots_of[0].item(indices[x.result]), "worse": x.worse}
            | {"label": ratio_in_words(x.ratio)[0]}
            for x in changes
            if x.result in indices
        ],
        "marks": {
            spots_of[0].item(index): differences_in_words(differences)[:300]
            for index, differences in first.history.marks.items()
        },
    }


def _places(points: Points) -> dict[tuple[float, int], str | None]:
    """Each one's commit, by a time and a count, which rise even where commits' times do not."""
    places, latest, repeats = {}, 0.0, 0
    for revision, measured_at in points.rows[["revision", "measured_at"]].tolist():
        commit, time, _, _ = points.commits.of_revision[revision]
        time = time or measured_at
        latest, repeats = (time, 0) if time > latest else (latest, repeats + 1)
        places[latest, repeats] = commit
    return places


def around(series: Series, history: History, change: Change) -> Plot | None:
    indices = history.points.places()
    if (at := indices.get(change.result, indices.get(change.previous))) is None:
        return None
    marks, commits = [], {}
    near = range(max(at - _POINTS_BEFORE, 0), min(at + _POINTS_AFTER + 1, len(history)))
    for index, x in zip(near, history.at(near), strict=True):
        commits[float(index)] = (x.revision and (x.revision.commit or "")[:7]) or f"job {x.job}"
        tip = f"{commits[index]}: {quantity(x.value, series.unit)}"
        marks.append(Mark(index, x.value, x.low, x.high, tip, x.result))
    lines = [Line("", marks)]
    is_fault = change.before is None
    rule = (at + 0.5, change.rule) if is_fault else (at - 0.5, ratio_in_words(change.ratio)[0])
    across = Scale([rule[0], *commits], margin=0.03).tick_at(commits)
    up = Scale(reach(lines), series.unit, log=True)
    return Plot(f"{series.metric} around the change", across, up, "", lines, rules=[rule])


def sparkline(values: Sequence[float]) -> str:
    """Points of a polyline. Its height spans a fifth at least, so that noise looks like noise."""
    middle = (min(values) + max(values)) / 2
    y, last = Scale([*values, 0.9 * middle, 1.1 * middle]), max(len(values) - 1, 1)
    return " ".join(f"{100 * x / last:.1f},{100 - y.at(z):.0f}" for x, z in enumerate(values))
