import gzip
import io
import json
import math
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchyard import limits
from benchyard.errors import Conflict, InvalidInput, TooLarge
from tests.history.nights import BOX, timed

GO = b"goos: linux\ncpu: Some CPU\nBenchmarkSum-4 \t 1000\t 250 ns/op\t 16 B/op\nPASS\n"


def measured(unit, samples, name="time", **more):
    return {"benchmark": "a", "metrics": {name: {"unit": unit, "samples": samples} | more}}


def test_an_upload_is_a_finished_job_in_seconds_and_bytes(client):
    metrics = {
        "time": {"unit": "ms", "samples": [3, 1, 2, 9, 2, 2, 3]},
        "memory": {"unit": "KiB", "samples": [2]},
        "rate": {"unit": "ops/ms", "samples": [5]},
    }
    case = {"benchmark": "a", "params": {"n": 1e6}, "metrics": metrics}
    wrong = timed("b", 1.0, status="wrong", error="off by one")
    job = client.upload({"device": BOX, "environment": {"gcc": 12}, "results": [case, wrong]})
    assert (job.state, job.counts.ok, job.counts.wrong) == ("finished", 1, 1)
    first, second = client.results(job)
    assert {x: (y.value, y.unit, y.better) for x, y in first.metrics.items()} == {
        "time": (0.002, "s", "lower"),
        "memory": (2048, "B", "lower"),
        "rate": (5000, "ops/s", "higher"),
    }
    time = client.result(first).metrics["time"]
    assert (time.low, time.high, time.best.index, time.worst.index) == (
        0.001,
        pytest.approx(0.009),
        1,
        3,
    )
    assert (len(time.samples), first.params, first.checked) == (7, {"n": 1_000_000}, False)
    assert (second.metrics, client.series({"benchmark": "b"})) == ({}, [])


def test_a_bad_upload_names_the_place_and_none_of_it_is_stored(client):
    bad = [
        (measured("s", [1, math.nan]), "metrics.time.samples[1]", "finite"),
        (measured("s", [math.inf]), "metrics.time.samples[0]", "finite"),
        (measured("s", [1e300]), "metrics.time.samples[0]", "less than"),
        (measured("s", [1, -1]), "metrics.time", "samples[1] is negative"),
        (measured("s", []), "metrics.time.samples", "empty"),
        (measured("s", ["1"]), "metrics.time.samples[0]", "number"),
        (measured("parsecs", [1]), "metrics.time.unit", "unknown unit 'parsecs'"),
        (measured("ops/s", [1]), "", "another name"),
        (measured("s", [1], name="a\0"), "metrics", "control"),
        (timed("a\0b", 1), "benchmark", "control"),
        (timed("a", 1, params={"n": "\0"}), "params", "NUL"),
        (timed("a", 1, info={"x": [math.nan]}), "info", "NaN"),
        (timed("a", 1, measured_at="2026-01-01T00:00"), "measured_at", "timezone"),
        (timed("a", 1, measured_at="0001-01-01T00:00Z"), "measured_at", "years"),
        ({"benchmark": "a"}, "", "needs `metrics`"),
    ]
    for result, place, cause in bad:
        with pytest.raises(InvalidInput) as refusal:
            client.upload({"device": BOX, "results": [timed("fine", 1), result]})
        field, said = refusal.value.faults[0]
        assert field.startswith(f"results[1].{place}".rstrip(".")), field
        assert cause in said
    assert (client.jobs(), client.series()) == ([], [])


def test_the_same_upload_is_stored_once_however_it_races(client):
    upload = {"device": BOX, "results": [timed("a", 1)]}
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(client.upload, [upload] * 4))
    assert sorted((x.id, x.repeated) for x in jobs) == [(1, 0), (1, 1), (1, 1), (1, 1)]
    assert client.upload(upload | {"project": "other"}, "key").id != 1
    assert not client.upload(upload | {"project": "third"}, "key").repeated
    with pytest.raises(Conflict):
        client.upload(upload | {"project": "third", "name": "another"}, "key")


def test_a_file_is_stored_once_whatever_it_is_packed_in(client):
    first = client.import_file(io.BytesIO(GO))
    again = client.import_file(io.BytesIO(gzip.compress(GO.replace(b"\n", b"\r\n"))))
    assert (again.id, again.repeated) == (first.id, 1)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in (("old", GO), ("new", GO.replace(b"250", b"260"))):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    grown = client.import_file(packed)
    assert (grown.counts.total, grown.repeated) == (1, 1)
    (series,) = client.series({"metric": "time"})
    assert [x.value for x in client.history(series)] == pytest.approx([250e-9, 260e-9])


def test_options_take_the_place_of_what_a_file_says(client):
    options = {"project": "p", "commit": "abc", "branch": "next", "device_class": "rig"}
    job = client.import_file(io.BytesIO(GO), options | {"measured_at": "2020-02-02T00:00:00Z"})
    (result,) = client.results(job)
    assert (job.project, result.device.device_class, result.measured_at.year) == ("p", "rig", 2020)
    assert (result.revision.commit, result.revision.branch) == ("abc", "next")


def test_an_upload_can_come_as_a_file(client):
    upload = {"project": "p", "device": BOX, "results": [timed("a", 1)]}
    job = client.import_file(io.BytesIO(json.dumps(upload).encode("utf-8-sig")))
    assert (job.project, client.upload(upload).id) == ("p", job.id)


def test_a_time_of_zero_is_kept_and_marked_but_is_no_point(nights, client):
    nights.add(timed("a", 1.0))
    (zero,) = client.results(nights.add(timed("a", 0)))
    assert (zero.info, nights.values("a")) == ({"rounded_to_zero": True}, [1.0])


def test_a_cut_or_oversized_file_stores_nothing(client, monkeypatch):
    with pytest.raises(InvalidInput):
        client.import_file(io.BytesIO(gzip.compress(GO)[:-9]))
    monkeypatch.setattr(limits, "IMPORT_BYTES", 2**20)
    for content in (GO * 20_000, gzip.compress(GO * 20_000)):
        with pytest.raises(TooLarge, match="1 MiB"):
            client.import_file(io.BytesIO(content))
    assert client.jobs() == []
