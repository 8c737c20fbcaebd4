"""Two points of a history, judged by how much that history varies."""

from typing import NamedTuple

from benchyard.models import Point, Series
from benchyard.models.history import Differences
from benchyard.orchestrator.history.differences import differences
from benchyard.orchestrator.store import Store
from benchyard.stats.paired import TIME_THRESHOLD, Judgement
from benchyard.stats.unpaired import judge


class TwoPoints(NamedTuple):
    base: Point
    head: Point
    judgement: Judgement
    environment: Differences


def compare_points(store: Store, series: Series, base: Point, head: Point) -> TwoPoints:
    root = series.joined_to or series.id
    noise = store.readouts.noise([root])[0].get(root)
    threshold = 0 if series.unit == "packets" else TIME_THRESHOLD
    judgement = judge(
        base.value, head.value, noise, noise, cases=1, threshold=threshold, better=series.better
    )
    facts = (store.results.get(x.result)[0].environment for x in (base, head))
    return TwoPoints(base, head, judgement, differences(*facts))
