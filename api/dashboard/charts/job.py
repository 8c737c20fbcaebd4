"""All the charts of a job, for its page and for its report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from benchyard.api.dashboard.charts import devices
from benchyard.api.dashboard.charts.plot import thinned
from benchyard.api.dashboard.charts.sweep import Sweep
from benchyard.models.wording import CaseLabels, DeviceLabels, case_name
from benchyard.orchestrator.sheet import Row
from benchyard.orchestrator.yard import Yard

_MOST_ROWS = 240
_CASES_IN_A_TABLE = 12


class JobCharts:
    """Of one benchmark's rows; or of several's, which then have no axes."""

    def __init__(self, yard: Yard, rows: Sequence[Row], wanted: Mapping[str, str]) -> None:
        # An upload may hold a case many times. As in a comparison, the last one counts.
        given = len(rows)
        rows = list({(case_name(x), x.device.device_class, x.side): x for x in rows}.values())
        self.repeated = given - len(rows)
        self.sweep = Sweep(rows, wanted) if len({x.benchmark for x in rows}) == 1 else None
        if self.sweep:
            sizes = max(_MOST_ROWS // len(self.sweep.variants.devices), 2)
            drawn, listed = self.sweep.slice(sizes), self.sweep.slice(min(sizes, _CASES_IN_A_TABLE))
        else:
            drawn = listed = list(rows[:_MOST_ROWS])
        self.left_out = len(rows) - len(listed)
        self.curve = self.sweep.curve() if self.sweep else None
        self.heat_maps = self.sweep.heat_maps() if self.sweep else []
        self.side_by_side = devices.side_by_side(listed)
        ids = dict.fromkeys(x.id for x in (*listed, *drawn))
        results = yard.store.results.by_id(list(ids))
        self.stacks = thinned(devices.stacks(results[: len(listed)]), 3 * _CASES_IN_A_TABLE)
        self.break_evens = devices.break_evens(results)
        self.rooflines = devices.rooflines(results)
        self.cases, self.labels = CaseLabels(listed), DeviceLabels(x.device for x in listed)

    def __bool__(self) -> bool:
        return bool(self.curve or self.side_by_side or self.stacks or self.rooflines)


def by_benchmark(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups = defaultdict[str, list[Row]](list)
    for row in rows:
        groups[row.benchmark].append(row)
    return groups


def is_swept(rows: Sequence[Row]) -> bool:
    return any(x.params != rows[0].params for x in rows)
