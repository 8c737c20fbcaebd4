"""Searching for series, and one series' history."""

from typing import Any

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from benchyard import limits
from benchyard.api.context import Id
from benchyard.api.dashboard.charts.history import Track, columns, sparkline
from benchyard.api.dashboard.charts.sweep import MOST_LINES
from benchyard.api.dashboard.paging import Leaf
from benchyard.api.dashboard.visit import Reading, Visit
from benchyard.errors import InvalidInput
from benchyard.models import Series, SeriesQuery
from benchyard.models import input as given
from benchyard.models.wording import CaseLabels, DeviceLabels
from benchyard.orchestrator.history.showing import History
from benchyard.orchestrator.history.two_points import TwoPoints, compare_points
from benchyard.orchestrator.sheet import ORDERS

router = APIRouter()
_SERIES, _RECENT_POINTS, _POINT_ROWS, _MARKS, _RELATIVES = 50, 30, 15, 10, 300


class _View(BaseModel):
    branch: given.Name | None = None
    overlay: list[given.Id] = Field(default_factory=list, max_length=MOST_LINES - 1)
    base: given.Id | None = None
    head: given.Id | None = None
    page: int = 1


@router.get("/series")
def search_page(visit: Reading) -> Response:
    wanted, cursor = visit.filters(SeriesQuery), visit.query.get("cursor")
    timed = wanted.model_copy(update={"metric": wanted.metric or "time"})
    found = visit.yard.history.series(timed, _SERIES, cursor)
    if not (found.items or wanted.metric):
        found = visit.yard.history.series(wanted, _SERIES, cursor)
    found.items.sort(key=ORDERS["case"])
    return visit.page(
        "series_list.html",
        wanted=wanted,
        found=found,
        recent=visit.yard.store.outlook.recent(found.items, _RECENT_POINTS),
        sparkline=sparkline,
        cases=CaseLabels(found.items),
        labels=DeviceLabels(x.device for x in found.items),
    )


@router.get("/series/{id}")
def history_page(visit: Reading, id: Id) -> Response:
    view, history = visit.filters(_View), visit.yard.history
    series = history.one_series(id)
    points = history.whole(id, view.branch)
    changes = history.changes(id, view.branch, limits.PAGE_ITEMS).items
    overlaid = [history.one_series(x) for x in dict.fromkeys(view.overlay) if x != id]
    if any(x.unit != series.unit for x in overlaid):
        raise InvalidInput(("overlay", f"only series in {series.unit!r} can share this chart"))
    metrics, peers = _relatives(visit, series)
    others = {x.id: x for x in (*peers, *overlaid)}
    labels = DeviceLabels(x.device for x in (series, *others.values()))
    names = {x.id: _name(x, series, labels) for x in (series, *others.values())}
    tracks = [Track(series, names[id], points)]
    tracks += [Track(x, names[x.id], history.whole(x.id, view.branch)) for x in overlaid]
    leaf = Leaf(range(len(points))[::-1], view.page, _POINT_ROWS)
    return visit.page(
        "series.html",
        series=series,
        view=view,
        tracks=tracks,
        data=columns(tracks, changes) if points else None,
        changes=changes,
        marked=len(points.marks),
        marks=points.at(list(points.marks)[::-1][:_MARKS]),
        leaf=leaf,
        runs=points.at(leaf.items),
        metrics=metrics,
        others=others,
        names=names,
        pair=_pair(visit, series, points, view),
    )


@router.get("/series/{id}/pair")
def pair_part(visit: Reading, id: Id) -> Response:
    view, series = visit.filters(_View), visit.yard.history.one_series(id)
    pair = _pair(visit, series, visit.yard.history.whole(id, view.branch), view)
    return visit.page("parts/pair.html", series=series, pair=pair)


def _pair(visit: Visit, series: Series, history: History, view: _View) -> TwoPoints | None:
    picked = np.flatnonzero(np.isin(history.points.results, [view.base or 0, view.head or 0]))
    if len(picked) < 2:
        return None
    return compare_points(visit.yard.store, series, *history.at(picked.tolist()))


def _relatives(visit: Visit, series: Series) -> tuple[list[Series], list[Series]]:
    """The same case in each metric, and the same work as others did it."""
    same_work = visit.yard.store.outlook.same_work(series.id, _RELATIVES)

    def how(x: Series) -> tuple[Any, ...]:
        return x.device.device_class, x.implementation, x.threads, x.cache

    metrics = sorted((x for x in same_work if how(x) == how(series)), key=lambda x: x.metric)
    alike = (x for x in same_work if (x.metric, x.unit) == (series.metric, series.unit))
    return metrics, [x for x in alike if x.id != series.id]


def _name(x: Series, main: Series, labels: DeviceLabels) -> str:
    words = [
        x.benchmark if x.benchmark != main.benchmark else "",
        CaseLabels([main, x])(x),
        labels(x.device),
        f"x{x.threads}" if x.threads > 1 else "",
        x.implementation if x.implementation != "default" else "",
        x.metric if x.metric != main.metric else "",
        "cold" if x.cache == "cold" else "",
    ]
    return " ".join(filter(None, words))
