"""A schedule across a release that changes the built-ins' default implementation."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from benchyard.models import JobRequest, ScheduleChange, ScheduleRequest
from benchyard.orchestrator import availability
from benchyard.workers.devices.discovery import Inventory
from tests.fleets import CPU, DSP, EMULATED, outcome, spec

OLD_DEVICES = [CPU, DSP, EMULATED]
NEW_DEVICES = [
    replace(x, missing=["halide"])
    for x in (
        CPU,
        DSP,
        spec("dsp", "hexagon", "v66", [3]),
        spec("gpu", "emulated", "triton", [0, 1, 2, 3]),
    )
]


def xent(*batches, **fields):
    return {"name": "sparse_xent", "params": {"batch": list(batches)}, **fields}


class Nightly:
    """A schedule whose trials get made-up outcomes."""

    def __init__(self, yard, monkeypatch, benchmarks, old_default="halide", **fields):
        self._yard, self._monkeypatch, self._fields = yard, monkeypatch, fields
        monkeypatch.setattr(availability, "get_default_implementation", lambda *_: old_default)
        self._register(OLD_DEVICES)
        job = {"benchmarks": benchmarks, **fields}
        request = ScheduleRequest.read({"name": "n", "cron": "@nightly", "job": job})
        self._schedule = yard.schedules.create(request, datetime.now(UTC))

    def upgrade(self):
        self._monkeypatch.undo()
        self._register(NEW_DEVICES)

    def change_benchmarks(self, *benchmarks):
        change = ScheduleChange.read({"job": {"benchmarks": list(benchmarks), **self._fields}})
        self._yard.schedules.change(self._schedule.id, change)

    def run_nights(self, count, job=None):
        """With `job`, submit that in place of the schedule's."""
        queue = self._yard.store.queue
        for _ in range(count):
            yard = self._yard
            job_id = (yard.submit(job) if job else yard.schedules.run_now(self._schedule.id)).id
            for device in self._devices:
                if lease := queue.lease(job_id, device, "test"):
                    queue.record(lease, list(map(outcome, lease.trials)), release=True)
            assert self._yard.job(job_id).state == "finished"
            self._yard.analyst.catch_up()

    def _register(self, specs):
        _, self._devices = self._yard.store.devices.register(
            "key", "laptop", Inventory(specs), True
        )


def get_missing_cases(client):
    series = [x.series for y in client.alerts() for x in y.changes if x.change.rule == "missing"]
    return sorted((x.params["batch"], x.implementation, x.device.kind) for x in series)


@pytest.mark.parametrize("old_default", ["halide", "numpy"])
def test_a_new_default_raises_no_alert(yard, client, monkeypatch, old_default):
    devices = ["cpu", "dsp", "gpu:emulated"]
    nightly = Nightly(yard, monkeypatch, [xent(1, 2)], old_default, devices=devices)
    nightly.run_nights(3)
    nightly.upgrade()
    for _ in range(3):
        nightly.run_nights(1)
        assert client.alerts() == []
    assert {x.implementation for x in client.series({})} == {old_default, "numba", "triton"}


def test_a_named_job_whose_dsp_becomes_hexagon_raises_no_alert(yard, client, monkeypatch):
    job = JobRequest.read({"name": "ci", "devices": ["cpu", "dsp"], "benchmarks": [xent(1)]})
    nightly = Nightly(yard, monkeypatch, [xent(2)], "numpy")
    nightly.run_nights(3, job)
    nightly.upgrade()
    nightly.run_nights(2, job)
    assert {x.device.engine for x in client.series({"kind": "dsp"})} == {"model", "hexagon"}
    assert client.alerts() == []


def test_a_case_that_is_dropped_around_the_upgrade_alerts(yard, client, monkeypatch):
    nightly = Nightly(yard, monkeypatch, [xent(1, 2, 3)])
    nightly.run_nights(3)
    nightly.upgrade()
    nightly.change_benchmarks(xent(2, 3))
    nightly.run_nights(1)
    assert get_missing_cases(client) == [(1, "halide", "cpu")]
    nightly.change_benchmarks(xent(3))
    nightly.run_nights(1)
    assert get_missing_cases(client) == [(1, "halide", "cpu"), (2, "numba", "cpu")]


def test_a_named_implementation_that_disappears_alerts(yard, client, monkeypatch):
    named = {"implementations": "halide"}
    entries = [xent(1, 2), xent(3, **named), xent(1, devices="dsp:model", **named)]
    nightly = Nightly(yard, monkeypatch, entries)
    nightly.run_nights(3)
    nightly.upgrade()
    # The first is no longer named, so the default runs. The second is skipped.
    nightly.change_benchmarks(xent(1, 2, 3), entries[-1])
    nightly.run_nights(1)
    assert get_missing_cases(client) == [(1, "halide", "dsp"), (3, "halide", "cpu")]


def test_edit_join_refuses_an_implementation_that_is_still_measured(
    yard, client, monkeypatch, machine, database_url
):
    nightly = Nightly(yard, monkeypatch, [xent(1, implementations=["numba", "numpy"])])
    nightly.upgrade()
    nightly.run_nights(2)
    machine.variables["BENCHYARD_DB"] = database_url
    refused = machine.run("edit", "join", "numpy", "numba", "--reason", "new default")
    assert (refused.returncode, "still measured 'numpy'" in refused.stderr) == (2, True)
    assert not any(series.joined_to for series in client.series())


def test_edit_join_connects_the_old_series_to_the_new(
    yard, client, monkeypatch, machine, database_url
):
    nightly = Nightly(yard, monkeypatch, [xent(1, 2)], devices=["cpu", "gpu:emulated"])
    nightly.run_nights(3)
    nightly.upgrade()
    nightly.run_nights(2)
    machine.variables["BENCHYARD_DB"] = database_url

    def count_points(implementation):
        return [len(client.history(x)) for x in client.series({"implementation": implementation})]

    command = ("edit", "join", "halide", "numba", "--reason", "new default")
    assert len(machine.json(*command)["items"]) == 2
    assert (count_points("numba"), count_points("triton")) == ([5, 5], [2, 2])
    repeated = machine.run(*command)
    assert (repeated.returncode, "no unjoined series" in repeated.stderr) == (2, True)

    # Across device classes, by id.
    old = client.series({"implementation": "halide", "kind": "gpu"})[0]
    new = client.series({"implementation": "triton"})[0]
    machine.json("edit", "join", old.id, new.id, "--reason", "new emulator")
    nightly.run_nights(1)
    assert (count_points("numba"), count_points("triton")) == ([6, 6], [6, 3])
    assert client.alerts() == []
