"""The dispatcher and a real store, with workers that only pretend."""

import threading
from contextlib import ExitStack, contextmanager

import pytest

from benchyard.errors import Unavailable
from benchyard.orchestrator.dispatcher import Dispatcher
from benchyard.orchestrator.fleet import FixedWorkers, WorkerLeft
from benchyard.orchestrator.store import schema
from benchyard.workers.batch import Progress
from tests.fleets import noops, outcome
from tests.processes import eventually


class Pretender:
    """Does one trial in each lease, once `go` is set."""

    def __init__(self, fatal_seed=None):
        self.fatal_seed, self.go, self.busy = fatal_seed, threading.Event(), threading.Event()
        self.go.set()

    def begin(self, trials):
        self.trial = trials[0]
        self.busy.set()

    def advance(self):
        if self.trial.params["seed"] == self.fatal_seed:
            raise ConnectionError("gone")
        done = self.go.wait(0.01)
        return Progress([outcome(self.trial)] if done else [], done)

    def end(self):
        self.busy.clear()


@pytest.fixture
def dispatch(yard):
    @contextmanager
    def running(worker, only_job):
        workers = FixedWorkers([(device, worker) for device in yard.store.node.devices])
        dispatcher = Dispatcher(yard, workers, only_job)
        thread = threading.Thread(target=dispatcher.run)
        thread.start()
        yield dispatcher
        dispatcher.stop()
        thread.join()

    with ExitStack() as stack:
        yield lambda worker, only_job=None: stack.enter_context(running(worker, only_job))


def ended(yard, job):
    eventually(lambda: yard.job(job.id).ended)
    return yard.results(job.id, 100).items


def held():
    worker = Pretender()
    worker.go.clear()
    return worker


def test_an_urgent_job_gets_in_at_the_next_lease(yard, dispatch):
    sweep, worker = yard.submit(noops(3)), held()
    dispatch(worker)
    assert worker.busy.wait(30)
    urgent = yard.submit(noops(2, priority=1, devices="dsp"))
    worker.go.set()
    results = sorted(ended(yard, sweep) + ended(yard, urgent), key=lambda result: result.id)
    assert [x.job for x in results] == [sweep.id, urgent.id, urgent.id, sweep.id, sweep.id]


def test_cancelling_stops_the_worker_and_frees_the_device(yard, dispatch):
    job, worker = yard.submit(noops(2)), held()
    dispatch(worker)
    assert worker.busy.wait(30)
    yard.cancel(job.id)
    eventually(lambda: yard.devices(1).items[0].state == "idle")
    assert not worker.busy.is_set()


def test_a_trial_that_kills_its_worker_fails_alone(yard, dispatch):
    job = yard.submit(noops(4))
    dispatch(Pretender(fatal_seed=1))
    results = ended(yard, job)
    assert [result.status for result in results] == ["ok", "failed", "ok", "ok"]
    assert results[1].error == "its worker was lost 4 times; the last time, gone"


def test_time_without_a_service_is_not_waiting(yard, dispatch):
    jobs = [yard.submit(noops(1)) for _ in range(2)]
    with yard.store.database.write() as connection:
        connection.execute(schema.jobs.update().values(waiting_since=0))
    dispatch(Pretender())
    assert [ended(yard, job)[0].status for job in jobs] == ["ok", "ok"]


def test_without_a_service_only_the_own_job_is_claimed(yard, dispatch):
    other, own = yard.submit(noops(1)), yard.submit(noops(1))
    dispatch(Pretender(), only_job=own.id)
    ended(yard, own)
    assert yard.job(other.id).state == "queued"


def test_stopping_hands_the_trials_back(yard, dispatch):
    job, worker = yard.submit(noops(1)), held()
    first = dispatch(worker)
    assert worker.busy.wait(30)
    first.stop()
    dispatch(Pretender())
    assert [result.status for result in ended(yard, job)] == ["ok"]


class Faulty(Pretender):
    def __init__(self, method, error, times):
        super().__init__()
        self.times, sound = times, getattr(self, method)

        def fail(*arguments):
            if self.times:
                self.times -= 1
                raise error
            return sound(*arguments)

        setattr(self, method, fail)


@pytest.mark.parametrize("error", [WorkerLeft(), Unavailable("the database's disk is full")])
def test_a_node_that_leaves_or_an_outage_costs_trials_and_device_nothing(yard, dispatch, error):
    job = yard.submit(noops(1))
    dispatch(Faulty("advance", error, times=9))
    assert [result.status for result in ended(yard, job)] == ["ok"]


def test_a_device_that_keeps_failing_is_quarantined_until_it_is_resumed(yard, dispatch):
    job, worker = yard.submit(noops(1)), Faulty("begin", OSError("the disk is full"), times=9)
    dispatch(worker)
    eventually(lambda: [x.state for x in yard.job(job.id).waiting] == ["quarantined"])
    device = yard.devices(1).items[0]
    assert (device.fault, worker.times) == ("the disk is full", 4)
    assert yard.drain(device.id, False).quarantined_until is None
    assert [result.status for result in ended(yard, job)] == ["ok"]
    assert yard.devices(1).items[0].fault is None


def test_two_projects_take_turns_on_one_device(yard, dispatch):
    jobs = [yard.submit(noops(3, project=name)) for name in ("early", "early", "late")]
    dispatch(Pretender())
    results = sorted((x for job in jobs for x in ended(yard, job)), key=lambda x: x.id)
    assert [x.job for x in results[:2]] == [jobs[0].id, jobs[2].id]
