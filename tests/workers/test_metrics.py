import pytest

from benchyard.messages import Reading, Report
from benchyard.workers.metrics import metrics_of


def report(**samples):
    readings = {name: Reading(each) for name, each in ({"time": [1.0]} | samples).items()}
    return Report("ok", readings=readings)


@pytest.mark.parametrize(
    ("believed", "is_kept"), [((1, 0, 0), False), ((0, 1, 1), True), ((1, 0), False)]
)
def test_a_metric_needs_most_rounds(believed, is_kept):
    reports = [report(device_time=[0.5]) if each else report() for each in believed]
    assert ("device_time" in metrics_of(reports, reports[0], 0.95)) == is_kept


def test_a_round_that_does_not_count_gives_only_its_compile_time():
    metrics = metrics_of([report()], report(time=[9.0], device_time=[9.0], compile=[3.0]), 0.95)
    assert {name: x.estimate.value for name, x in metrics.items()} == {"time": 1, "compile": 3}
