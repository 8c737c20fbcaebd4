"""Hypothesis drives the queue, beside a model that is a few dictionaries."""

import uuid
from collections import Counter
from dataclasses import replace

import sqlalchemy as sa
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from benchyard.orchestrator.store import schema
from benchyard.orchestrator.store.queue import MOST_LOSSES, Delivery
from benchyard.workers.devices.discovery import Inventory
from tests.fleets import CPU, noops, outcome

RACKS = "aab"
PICK = st.integers(0, 1000)


class QueueMachine(RuleBasedStateMachine):
    def __init__(self, yard, devices):
        super().__init__()
        self.yard, self.queue, self.devices = yard, yard.store.queue, devices
        self.jobs, self.leases, self.live, self.lapsing = {}, [], set(), set()
        self.waiting, self.held, self.results = set(), {}, {}
        self.losses, self.drained = Counter(), set()
        # Earlier examples' results would give this one's trials their usual devices.
        self.project = uuid.uuid4().hex

    @initialize()
    def start_with_work(self):
        self.submit(3, False, None)
        self.lease([0], 2, False)

    @rule(count=st.integers(1, 4), paired=st.booleans(), rack=st.sampled_from([None, "a", "b"]))
    def submit(self, count, paired, rack):
        selector = {"kind": "cpu", "labels": {"rack": rack} if rack else {}}
        fields = {"devices": selector, "against": "numpy" if paired else None}
        job = self.yard.submit(noops(count, project=self.project, **fields))
        self.jobs[job.id] = rack
        self.waiting |= {(job.id, position) for position in range(job.counts.total)}

    @rule(
        numbers=st.lists(st.integers(0, 2), min_size=1, unique=True),
        size=st.sampled_from([None, 2, 3]),
        lapses=st.booleans(),
        pick=PICK,
    )
    def lease(self, numbers, size, lapses, pick=0):
        job_id = sorted(self.jobs)[pick % len(self.jobs)]
        busy = {x.device.id for x in self.leases if x.id in self.live}
        devices = [self.devices[x] for x in numbers]
        able = {
            x.id
            for x in devices
            if x.id not in busy | self.drained
            and self.jobs[job_id] in (None, x.spec.labels["rack"])
        }
        granted = self.queue.lease_each(job_id, devices, "holder", size, -1 if lapses else 3600)
        assert bool(granted) == bool(able and any(job == job_id for job, _ in self.waiting))
        for lease in granted:
            able.remove(lease.device.id)
            trials = {(job_id, x.position) for x in lease.trials}
            assert trials and trials <= self.waiting
            assert set(Counter(x.pair for x in lease.trials if x.pair is not None).values()) <= {2}
            if any(self.losses[x] >= 2 for x in trials):
                assert len({x.position if x.pair is None else x.pair for x in lease.trials}) == 1
            self.waiting -= trials
            self.held |= dict.fromkeys(trials, lease.id)
            self.leases.append(lease)
            self.live.add(lease.id)
            self.lapsing |= {lease.id} if lapses else set()

    @rule(picks=st.lists(st.tuples(PICK, st.integers(0, 2), st.booleans()), min_size=1, max_size=3))
    def deliver(self, picks):
        """Also from leases that have long ended, and outcomes that were delivered before."""
        job_id = self._lease(picks[0][0]).job_id
        deliveries = {}
        for pick, pairs, release in picks:
            if (lease := self._lease(pick)).job_id == job_id:
                # Its value says which lease a result came from.
                outcomes = [outcome(x, float(lease.id)) for x in lease.trials[: 2 * pairs]]
                deliveries[lease.id] = Delivery(lease, outcomes, release)
        self.queue.record_each(list(deliveries.values()))
        for lease_id, delivery in deliveries.items():
            for trial in ((job_id, x.position) for x in delivery.outcomes):
                if self.held.get(trial) == lease_id:
                    self.results[trial] = ("ok", self.held.pop(trial))
            if delivery.release:
                self._end(lease_id, lost=False)

    @rule(pick=PICK, times=st.integers(1, MOST_LOSSES))
    def lose(self, pick, times):
        lease = self._lease(pick)
        for _ in range(times):
            self.queue.lose(lease.id, lease.job_id, "gone")
            self._end(lease.id, lost=True)
            number = self.devices.index(lease.device)
            self.lease([number], None, False, sorted(self.jobs).index(lease.job_id))
            lease = self.leases[-1]

    @rule(pick=PICK)
    def withdraw(self, pick):
        self.queue.withdraw(lease := self._lease(pick))
        self._end(lease.id, lost=False)

    @rule(pick=PICK)
    def renew(self, pick):
        self.queue.renew([lease_id := self._lease(pick).id], term=3600)
        self.lapsing.discard(lease_id)

    @precondition(lambda self: self.lapsing)
    @rule()
    def expire(self):
        self.queue.expire()
        while self.lapsing:
            self._end(self.lapsing.pop(), lost=True)

    @rule(pick=PICK)
    def cancel(self, pick):
        self.yard.cancel(job_id := sorted(self.jobs)[pick % len(self.jobs)])
        for trial in [x for x in (*self.waiting, *self.held) if x[0] == job_id]:
            self.waiting.discard(trial)
            self.held.pop(trial, None)
            self.results[trial] = ("cancelled", None)

    @rule(number=st.integers(0, 2))
    def drain_or_resume(self, number):
        self.drained ^= {device_id := self.devices[number].id}
        self.yard.drain(device_id, device_id in self.drained)

    @invariant()
    def agrees_with_the_model(self):
        trials, results, jobs = schema.trials, schema.results, schema.jobs
        with self.yard.store.database.read() as connection:
            queued = connection.execute(
                sa.select(*trials.c["job_id", "position", "lease_id"])
            ).all()
            stored = connection.execute(
                sa.select(*results.c["job_id", "position", "status"], schema.measurements.c.value)
                .outerjoin(schema.measurements)
                .where(results.c.job_id.in_(self.jobs))
            ).all()
            open_jobs = set(
                connection.scalars(sa.select(jobs.c.id).where(jobs.c.ended_at.is_(None)))
            )
        assert {x[:2]: x[2] for x in queued} == self.held | dict.fromkeys(self.waiting)
        assert sorted((x[:2], x[2:]) for x in stored) == sorted(self.results.items())
        assert open_jobs == {job for job, _ in (*self.held, *self.waiting)}
        assert {x.job_id for x in self.queue.demands()} == {job for job, _ in self.waiting}
        assert self.queue.wanted("holder") == set(self.held.values())

    def teardown(self):
        for job_id in self.jobs:
            self.yard.cancel(job_id)
        for lease in self.leases:
            self.queue.withdraw(lease)
        for device_id in self.drained:
            self.yard.drain(device_id, False)

    def _lease(self, pick):
        return self.leases[-1 - pick % len(self.leases)]

    def _end(self, lease_id, lost):
        self.live.discard(lease_id)
        for trial in [x for x, holder in self.held.items() if holder == lease_id]:
            del self.held[trial]
            self.losses[trial] += lost
            if self.losses[trial] >= MOST_LOSSES:
                self.results[trial] = ("failed", None)
            else:
                self.waiting.add(trial)


def test_the_queue_does_what_its_model_does(yard):
    devices = []
    for number, rack in enumerate(RACKS):
        inventory = Inventory([replace(CPU, labels={"rack": rack})])
        devices += yard.store.devices.register(f"key {number}", "node", inventory, serves=True)[1]
    quick = settings(
        max_examples=6,
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: QueueMachine(yard, devices), settings=quick)
