"""Each test runs on SQLite and on PostgreSQL."""

import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchyard.errors import Conflict
from benchyard.messages import Subject
from benchyard.models import JobRequest
from benchyard.orchestrator.store import Store, devices, leasing, queue
from benchyard.stats.paired import Judgement
from benchyard.workers.batch import Finding, Outcome
from benchyard.workers.devices.discovery import Inventory
from tests.fleets import CPU, DSP, LAPTOP, noops, outcome


@pytest.fixture
def cpu(store):
    return store.node.devices[0]


def run_all(store, job, device, seconds=1.0):
    lease = store.queue.lease(job.id, device, "holder")
    store.queue.record(lease, [outcome(trial, seconds) for trial in lease.trials], release=True)
    return store.results.of_job(job.id, 100, None, None).items


def test_a_job_goes_from_queued_to_finished(store, yard, cpu):
    job = yard.submit(noops(2))
    assert (job.state, job.counts.total, job.started_at) == ("queued", 2, None)
    lease = store.queue.lease(job.id, cpu, "holder")
    store.queue.record(lease, [Outcome(1, "wrong", "off by one", checked=True)])
    assert (yard.job(job.id).state, yard.devices(1).items[0].state) == ("running", "busy")
    store.queue.record(lease, [outcome(lease.trials[0])], release=True)
    job = yard.job(job.id)
    assert (job.state, job.counts.ok, job.counts.wrong) == ("finished", 1, 1)
    assert job.created_at <= job.started_at <= job.ended_at
    assert yard.devices(1).items[0].state == "idle"


def test_a_result_comes_back_whole(store, yard, cpu):
    lease = store.queue.lease(yard.submit(noops(1)).id, cpu, "holder")
    extras = {"info": {"é": ["\0"]}, "log": "a\0b\ud800", "environment": {"os": "Linux"}}
    store.queue.record(lease, [outcome(lease.trials[0], 0.1, **extras)])
    result = yard.result(1)
    assert result.environment.pop("measure")["precision"] == 0.01
    assert (result.info, result.log, result.environment) == (
        {"é": ["\0"]},
        "a\ufffdb?",
        {"os": "Linux"},
    )
    time = result.metrics["time"]
    assert (time.samples, time.round_sizes, time.worst.index) == ([0.1, 0.2, 0.1], [2, 1], 1)


def test_the_series_is_the_same_on_another_node_and_differs_with_its_key(store, yard, cpu):
    def series(device=cpu, **fields):
        (result,) = run_all(store, yard.submit(noops(1, **fields)), device)
        return result.metrics["time"].series

    _, (twin,) = store.devices.register("other", "another host", Inventory([CPU]), serves=True)
    assert series() == series(twin, name="x", measure={"rounds": 3})
    dsp = store.node.devices[1]
    different = [series(project="p"), series(threads=2), series(measure={"cache": "cold"})]
    assert len({series(), series(dsp, devices="dsp"), *different}) == 5


def test_demands_come_by_priority_and_then_by_age(store, yard):
    ids = [yard.submit(noops(1, priority=priority)).id for priority in (0, 5, 0, -1, 5)]
    assert [demand.job_id for demand in store.queue.demands()] == [ids[x] for x in (1, 4, 0, 2, 3)]


def test_a_device_has_one_lease_however_many_processes_ask(store, yard, cpu, database_url):
    jobs = [yard.submit(noops(1)) for _ in range(6)]
    others = [Store(database_url) for _ in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:
        leases = list(
            pool.map(lambda other, job: other.queue.lease(job.id, cpu, "x"), others, jobs)
        )
    assert sum(lease is not None for lease in leases) == 1
    for other in others:
        other.close()


def test_a_late_worker_cannot_overwrite_a_retry(store, yard, cpu):
    job = yard.submit(noops(1))
    late = store.queue.lease(job.id, cpu, "frozen", term=-1)
    store.queue.expire()
    retry = store.queue.lease(job.id, cpu, "awake")
    assert (store.queue.wanted("frozen"), store.queue.wanted("awake")) == (set(), {retry.id})
    store.queue.record(late, [outcome(late.trials[0], 666.0)], release=True)
    assert yard.devices(1).items[0].state == "busy"
    store.queue.record(retry, [outcome(retry.trials[0], 1.0)])
    store.queue.record(retry, [outcome(retry.trials[0], 2.0)])
    assert [x.metrics["time"].value for x in yard.results(job.id, 10).items] == [1.0]


def test_a_renewed_lease_does_not_expire(store, yard, cpu):
    lease = store.queue.lease(yard.submit(noops(1)).id, cpu, "holder", term=-1)
    store.queue.renew([lease.id])
    store.queue.expire()
    assert store.queue.wanted("holder") == {lease.id}


def test_handing_trials_back_is_no_loss(store, yard, cpu):
    job = yard.submit(noops(2))
    for _ in range(2 * queue.MOST_LOSSES):
        store.queue.record(store.queue.lease(job.id, cpu, "holder"), [], release=True)
    assert [result.status for result in run_all(store, job, cpu)] == ["ok", "ok"]


def test_cancelling_keeps_results_and_drops_late_ones(store, yard, cpu):
    job = yard.submit(noops(3))
    lease = store.queue.lease(job.id, cpu, "holder")
    store.queue.record(lease, [outcome(lease.trials[0])])
    assert yard.cancel(job.id).state == "cancelled"
    store.queue.record(lease, [outcome(lease.trials[1])], release=True)
    assert [x.status for x in yard.results(job.id, 10).items] == ["ok", "cancelled", "cancelled"]
    assert yard.cancel(job.id) == yard.job(job.id)


def test_a_finished_job_stays_finished(store, yard, cpu):
    job = yard.submit(noops(1))
    run_all(store, job, cpu)
    assert yard.cancel(job.id).state == "finished"


def test_a_draining_device_finishes_its_lease_and_is_waited_for(store, yard, cpu):
    first, second = yard.submit(noops(1)), yard.submit(noops(1))
    lease = store.queue.lease(first.id, cpu, "holder")
    assert [x.state for x in yard.job(second.id).waiting] == ["busy"]
    assert yard.drain(cpu.id, True).state == "draining"
    store.queue.record(lease, [outcome(lease.trials[0])], release=True)
    assert store.queue.lease(second.id, cpu, "holder") is None
    assert [x.reason for x in yard.job(second.id).waiting] == ["its device is drained"]
    yard.drain(cpu.id, False)
    assert store.queue.lease(second.id, cpu, "holder")


def test_waiting_ends_at_the_stated_time_but_not_under_a_lease(store, yard, cpu):
    running, waiting = (yard.submit(noops(1, wait_seconds=1e-9)) for _ in range(2))
    patient = yard.submit(noops(1))
    store.queue.lease(running.id, cpu, "holder")
    store.queue.skip_overdue()
    assert [yard.job(x.id).state for x in (running, waiting, patient)] == [
        "running",
        "finished",
        "queued",
    ]
    (result,) = yard.results(waiting.id, 10).items
    assert (result.status, result.device.id) == ("skipped", None)
    assert "wait_seconds" in result.error


def test_a_node_that_is_away_is_waited_for_and_one_that_is_forgotten_is_not(store, yard):
    def unseen_for(seconds):
        with store.database.write() as connection:
            connection.execute(devices.nodes.update().values(seen_at=devices.NOW - seconds))
        return yard.submit(noops(1))

    assert [x.state for x in unseen_for(devices.AWAY_SECONDS + 1).waiting] == ["away"]
    assert unseen_for(devices.FORGOTTEN_SECONDS + 1).counts.skipped == 1


def test_a_device_that_changed_is_retired_and_its_results_keep_it(store, yard, cpu):
    job = yard.submit(noops(1))
    run_all(store, job, cpu)
    upgraded = dataclasses.replace(CPU, device_class="cpu: eight cores")
    store.devices.register("key", "renamed", Inventory([upgraded]), serves=True)
    assert store.devices.served().devices == [upgraded]
    assert yard.results(job.id, 1).items[0].device.device_class == CPU.device_class


def test_a_command_under_another_affinity_mask_changes_no_device(store):
    moved = dataclasses.replace(CPU, cores=[4, 5, 6, 7])
    _, own = store.devices.register("key", "laptop", Inventory([moved]), serves=False)
    assert store.devices.served().devices == LAPTOP.devices
    assert [(x.spec, x.state) for x in store.devices.with_states(own)] == [(moved, "idle")]


def test_nobody_waits_for_a_machine_that_never_served(store):
    visitor = Inventory([dataclasses.replace(DSP, device_class="dsp: visiting")])
    store.devices.register("visitor", "visitor", visitor, serves=False)
    assert "dsp: visiting" not in [x.device_class for x in store.devices.served().devices]


def test_an_idempotency_key_makes_one_job_even_in_a_race(yard):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: yard.submit(noops(2), "key").id, range(8)))) == 1
    with pytest.raises(Conflict):
        yard.submit(noops(3), "key")


def test_one_service_dispatches_at_a_time(store):
    leadership = store.leadership
    assert leadership.hold("a", "folder a")
    assert not leadership.hold("b", "folder b")
    assert leadership.hold("a", "folder a", term=-1)
    assert leadership.hold("b", "folder b")
    leadership.resign("a")
    assert not leadership.hold("a", "folder a")


def test_a_restarted_service_does_not_wait_for_its_dead_predecessor(store, yard, cpu):
    store.leadership.hold("killed", "folder")
    assert store.queue.lease(yard.submit(noops(1)).id, cpu, "killed")
    store.leadership.depose("another folder")
    assert not store.leadership.hold("new", "folder")
    store.leadership.depose("folder")
    store.queue.expire()
    assert store.leadership.hold("new", "folder")
    assert not store.queue.wanted("killed")


def test_concurrent_work_cancelling_and_expiry_keep_the_invariants(store, yard):
    jobs = [yard.submit(noops(6, devices=["cpu", "dsp", "gpu:emulated"])) for _ in range(6)]
    fleet = store.node.devices

    def churn(seed):
        choose = random.Random(seed)
        for _ in range(40):
            job, device = choose.choice(jobs), choose.choice(fleet)
            lease = store.queue.lease(job.id, device, "holder", term=choose.choice([-1, 60]))
            store.queue.expire()
            if choose.random() < 0.03:
                yard.cancel(job.id)
            if lease:
                store.queue.record(lease, [outcome(x) for x in lease.trials[:2]], release=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, range(4)))
    assert sum(yard.job(job.id).counts.ok for job in jobs) > 0


def test_the_two_sides_of_a_trial_are_leased_together(store, yard, cpu, monkeypatch):
    monkeypatch.setattr(leasing, "TRIALS_IN_A_LEASE", 5)
    job = yard.submit(noops(3, against="numpy"))
    positions = []
    for _ in range(3):
        lease = store.queue.lease(job.id, cpu, "holder")
        positions.append([(x.position, x.pair) for x in lease.trials])
        store.queue.lose(lease.id, job.id, "gone")
    whole = [(0, 0), (1, 0), (2, 2), (3, 2)]
    assert positions == [whole, whole, whole[:2]]


def test_a_comparison_shows_the_pairs_that_have_ended(store, yard, cpu):
    request = noops(3, against="numpy")
    request.benchmarks[0].implementations = ["numba"]
    job = yard.submit(request)
    lease = store.queue.lease(job.id, cpu, "holder")
    base, head, lonely = lease.trials[:3]
    slower = Judgement("slower", 2.0, 1.9, 2.1, 8)
    store.queue.record(
        lease, [outcome(base, 1.0), outcome(head, 2.0, judgement=slower), outcome(lonely)]
    )
    (item,) = yard.comparison(job.id).items
    assert (item.verdict, item.ratio, item.base, item.head, item.against) == (
        "slower",
        2,
        1,
        2,
        "numpy",
    )
    yard.cancel(job.id)
    assert [x.verdict for x in yard.comparison(job.id).items] == [
        "slower",
        "inconclusive",
        "inconclusive",
    ]


def test_a_gate_overtakes_a_sweep(store, yard):
    sweep, gate = yard.submit(noops(1)), yard.submit(noops(1, against="numpy"))
    assert [demand.job_id for demand in store.queue.demands()] == [gate.id, sweep.id]


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_survey_gives_way_to_the_trials_that_it_found(store, yard, cpu, cancelled):
    job = yard.submit(
        JobRequest.read({"benchmarks": {"file": "/code/bench.py"}, "devices": ["cpu", "dsp"]})
    )
    lease = store.queue.lease(job.id, cpu, "holder")
    assert yard.job(job.id).state == "planning"
    if cancelled:
        yard.cancel(job.id)
    finding = Finding(Subject(file="bench.py"), [{"name": "a"}, {"name": "b"}], "ok", None, "")
    store.queue.replace_survey(lease, yard.plan_surveyed(job.id, [[finding]]))
    store.queue.record(lease, [], release=True)
    job = yard.job(job.id)
    assert (job.state, job.counts.total) == (("cancelled", 1) if cancelled else ("queued", 4))
