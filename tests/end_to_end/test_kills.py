"""`kill -9` and Ctrl-C in the middle of a job."""

import os
import re
import signal
from pathlib import Path

import psutil
import pytest

from tests.processes import eventually

TRIALS = 4


@pytest.fixture(autouse=True)
def offer_only_dsp(machine):
    """Each other device would cost every start of a service one more actor."""
    machine.variables["BENCHYARD_DEVICES"] = "dsp"


class Interrupted:
    """A job on the DSP, whose rounds each have a DSP process, shared memory and a daemon."""

    def __init__(self, machine, service):
        self.marker = machine.folder / f"marker{len(service.client.jobs())}"
        self.marker.touch()
        params = {"seconds": 0.7, "number": list(range(TRIALS)), "marker": str(self.marker)}
        self.job = service.client.submit(
            {
                "devices": "dsp:model",
                "benchmarks": {"name": "nap", "params": params},
                "measure": {"rounds": 1, "samples": 1},
            }
        )
        eventually(lambda: service.client.job(self.job).counts.ok)
        seen = len(self.pids())
        self.child = psutil.Process(eventually(lambda: self.pids()[seen:])[0])
        self.interpreter, self.runner, self.actor = self.child.parents()[:3]
        self.tree = [self.runner, *self.runner.children(recursive=True)]
        assert len(self.tree) == 5
        assert self.actor.name().startswith("ray::DeviceAct")

    def pids(self):
        return [int(pid) for pid in self.marker.read_text().split()]

    def assert_finishes_with_one_result_each(self, service):
        assert service.client.wait(self.job, timeout=120).counts.ok == TRIALS
        assert [x.params["number"] for x in service.client.results(self.job)] == list(range(TRIALS))


def leftovers():
    """Not what is in use by a test that runs beside this one."""
    in_use = {x for each in psutil.process_iter(["cmdline"]) for x in each.info["cmdline"] or ()}
    memory = (x for x in Path("/dev/shm").iterdir() if not re.search("PostgreSQL|chromium", x.name))
    return {*memory, *(x for x in Path("/tmp").glob("benchyard-*") if str(x) not in in_use)}


def test_a_killed_runner_actor_or_raylet_costs_nothing(machine):
    service = machine.serve()
    for victim in ("interpreter", "runner", "actor"):
        job = Interrupted(machine, service)
        getattr(job, victim).kill()
        tree = set(job.tree)
        eventually(lambda tree=tree: not tree & set(machine.processes()), 10)
        job.assert_finishes_with_one_result_each(service)

    job = Interrupted(machine, service)
    job.actor.parent().kill()
    job.assert_finishes_with_one_result_each(service)
    assert "its raylet died; starting it again" in service.log.read_text()


@pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)
def test_a_killed_service_leaves_nothing_and_its_successor_finishes_the_job(machine, database_url):
    machine.variables["BENCHYARD_DB"] = database_url
    before = leftovers()
    service = machine.serve()
    job = Interrupted(machine, service)
    service.process.kill()
    eventually(lambda: not machine.processes() and leftovers() <= before, 10)
    job.assert_finishes_with_one_result_each(machine.serve())


def test_a_signal_to_the_group_stops_everything_cleanly_and_the_job_goes_on_later(machine):
    before = leftovers()
    service = machine.serve()
    job = Interrupted(machine, service)
    said = service.log.read_text()
    os.killpg(service.process.pid, signal.SIGINT)
    assert service.process.wait(60) == 0
    assert (machine.processes(), service.log.read_text()) == ([], said)
    eventually(lambda: leftovers() <= before, 10)
    service = machine.serve()
    job.assert_finishes_with_one_result_each(service)
    said = service.log.read_text()
    os.killpg(service.process.pid, signal.SIGTERM)
    assert service.process.wait(60) == 0
    assert (machine.processes(), service.log.read_text()) == ([], said)


def test_a_service_that_is_killed_while_ray_starts_leaves_nothing(machine):
    before = leftovers()
    service = machine.serve(ready=False)
    eventually(lambda: any(x.info["name"] == "raylet" for x in machine.processes()))
    service.process.kill()
    eventually(lambda: not machine.processes() and leftovers() <= before, 10)
