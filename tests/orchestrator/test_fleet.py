"""Labels, split CPUs, quarantine, shared snapshots and who may join. No Ray is started."""

import io
import os
import tarfile
from dataclasses import replace

import pytest

from benchyard.errors import BenchyardError, Conflict, InvalidInput
from benchyard.models import JobRequest
from benchyard.models.cluster import Cluster
from benchyard.orchestrator.cluster import joining, watchdog
from benchyard.orchestrator.store import devices
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings, load_settings
from benchyard.workers.devices import cpu, host
from benchyard.workers.devices.discovery import Inventory
from benchyard.workers.site import Site
from tests.fleets import CPU, DSP, noops, outcome

ON_SQLITE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
ON_POSTGRES = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def node(store, name, **labels):
    inventory = Inventory([replace(CPU, labels=labels)])
    return store.devices.register(name, name, inventory, serves=True)[1][0]


def seeds(lease):
    return [trial.params["seed"] for trial in lease.trials]


def test_each_entry_of_a_job_keeps_to_its_own_labels(store, yard):
    first, second = node(store, "first", rack="1"), node(store, "second", rack="2")
    entries = [
        {"name": "noop", "params": {"seed": x}, "devices": {"kind": "cpu", "labels": {"rack": x}}}
        for x in (1, 2)
    ]
    job = yard.submit(JobRequest.read({"benchmarks": entries}))
    assert store.queue.lease(job.id, store.node.devices[0], "holder") is None
    assert seeds(store.queue.lease(job.id, second, "holder")) == [2]
    assert [x.any_of for x in store.queue.demands()] == [[{"rack": "1"}]]
    assert seeds(store.queue.lease(job.id, first, "holder")) == [1]


@ON_SQLITE
def test_labels_that_nobody_has_are_answered_with_those_that_there_are(store, yard):
    node(store, "first", rack="1")
    job = yard.submit(noops(1, devices={"kind": "cpu", "labels": {"rack": "9"}}))
    (result,) = yard.results(job.id, 10).items
    assert result.status == "skipped"
    assert "matches cpu rack=9" in result.error
    assert "has the labels rack=1" in result.error


def test_a_job_is_dealt_evenly_and_a_series_asks_for_its_device(store, yard):
    twins = [node(store, name) for name in "abc"]
    leases = store.queue.lease_each(yard.submit(noops(6)).id, twins, "holder", size=2)
    assert list(map(seeds, leases)) == [[0, 1], [2, 3], [4, 5]]
    for lease in leases:
        store.queue.record(lease, [outcome(x) for x in lease.trials], release=True)
    yard.submit(noops(3))
    assert store.queue.demands()[0].usual_devices == {twins[0].id, twins[1].id}


def test_a_quarantine_ends_by_itself_and_the_next_is_longer(store, yard):
    device, job = store.node.devices[0], yard.submit(noops(1))

    def pause():
        store.devices.note_fault(device.id, "broken")
        until = yard.devices(1).items[0].quarantined_until
        return until and round((until - job.created_at).total_seconds() / 60)

    assert [pause() for _ in range(devices.MOST_FAULTS + 1)] == [None] * 4 + [1, 2]
    assert store.queue.lease(job.id, device, "holder") is None
    with store.database.write() as connection:
        connection.execute(devices.devices.update().values(quarantined_until=devices.NOW - 1))
    lease = store.queue.lease(job.id, device, "holder")
    store.queue.record(lease, [outcome(lease.trials[0])], release=True)
    assert pause() is None


@ON_SQLITE
def test_only_a_device_that_is_away_can_be_forgotten(store, client):
    gone = node(store, "gone")
    with pytest.raises(Conflict, match="not away"):
        client.forget_device(gone.id)
    store.devices.note_present([gone.node_id], present=False)
    client.forget_device(gone.id)
    assert gone.id not in [x.id for x in client.devices()]
    assert node(store, "gone").id in [x.id for x in client.devices()]


@ON_POSTGRES
def test_a_snapshot_that_one_service_took_serves_another(store, yard, tmp_path):
    archive, content = io.BytesIO(), os.urandom(5 * 2**20)
    with tarfile.open(fileobj=archive, mode="w") as members:
        member = tarfile.TarInfo("weights")
        member.size = len(content)
        members.addfile(member, io.BytesIO(content))
    digest = yard.snapshot(archive).snapshot
    (tmp_path / "other").mkdir()
    other = Yard(store, Site.here(Settings(data=tmp_path / "other")))
    other.submit(noops(1, source={"revision": {"snapshot": digest}}))
    assert other.snapshot_file(digest).read_bytes() == archive.getvalue()
    with pytest.raises(InvalidInput, match="no such snapshot"):
        other.submit(noops(1, source={"revision": {"snapshot": "0" * 64}}))


def test_a_cpu_is_split_along_its_caches_and_the_first_cores_are_left_over(monkeypatch):
    monkeypatch.setattr(host, "last_cache_group", lambda cpu: cpu % 2)
    whole = replace(CPU, cores=list(range(9)))
    parts = cpu.split(whole, 4)
    assert [(x.index, x.cores) for x in parts] == [(0, [2, 4, 6, 8]), (1, [1, 3, 5, 7])]
    assert {x.device_class for x in parts} == {"cpu: four cores, 4-core"}
    assert cpu.split(DSP, 4) == [DSP]
    with pytest.raises(BenchyardError, match="may use 9 cores"):
        cpu.split(whole, 10)


@ON_SQLITE
@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ({"benchyard": "0.0.1"}, "has Benchyard 0.0.1 where the service has"),
        ({"ray": "2.0.0", "python": "3.9"}, r"Ray 2.0.0 where .*, and Python 3.9 where"),
        ({"tls": True}, "this node has BENCHYARD_RAY_TLS"),
        ({"loopback": "another machine"}, "start it with --node-address"),
    ],
)
def test_a_node_that_cannot_join_is_told_why(store, client, difference, cause):
    joiner = joining.this_joiner(Settings())
    assert client.cluster(joiner) is None
    cluster = Cluster(address="127.0.0.1:1", token="t", is_on_loopback=True, dispatcher=joiner)
    store.leadership.hold("holder", "key", cluster)
    assert client.cluster(joiner) == cluster
    with pytest.raises(Conflict, match=cause):
        client.cluster(joiner.model_copy(update=difference))


def test_settings_are_read_as_people_type_them(monkeypatch):
    monkeypatch.setenv("BENCHYARD_LABELS", " rack = a, sku=x=1,")
    monkeypatch.setenv("BENCHYARD_DEVICES", "CPU, gpu")
    assert (load_settings().labels, load_settings().devices) == (
        {"rack": "a", "sku": "x=1"},
        ("cpu", "gpu"),
    )
    assert load_settings(devices="none", labels=None).devices == ()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("labels", "rack", "not like KEY=VALUE"),
        ("labels", "a=1,a=2", "two values"),
        ("labels", "node=x", "--node-name"),
        ("devices", "gup", "gpu"),
        ("ray_address", "ray://head:10001", "HOST:PORT"),
        ("ray_tls", "/proc", "cannot read /proc/tls.crt"),
        ("node_address", "0.0.0.0", "other machines can reach"),
        ("node_address", "127.0.1.1", "other machines can reach"),
    ],
)
def test_a_bad_setting_is_explained(name, value, cause):
    with pytest.raises(BenchyardError, match=cause):
        joining.stated_address(load_settings(**{name: value}))


def test_the_logs_of_old_actors_go(tmp_path):
    for number in range(300):
        (log := tmp_path / f"worker-{number}.out").write_text("words")
        os.utime(log, (number, number))
    watchdog.trim_logs(tmp_path)
    assert {x.name for x in tmp_path.iterdir()} == {f"worker-{x}.out" for x in range(100, 300)}
