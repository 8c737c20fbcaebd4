import json
import subprocess

import pytest

from benchyard import Client
from benchyard.errors import InvalidInput, Unauthorized
from tests import needs
from tests.end_to_end.main_job import assert_all_ok, main_job
from tests.machine import QUICK
from tests.processes import ROOT


def curl(service, path, *arguments):
    command = [
        needs.program("curl", "curl"),
        "-sS",
        "--fail-with-body",
        "--noproxy",
        "*",
        *arguments,
    ]
    token = ["-H", f"Authorization: Bearer {service.token}"]
    return subprocess.check_output(
        [*command, *token, f"{service.url}/api/v1/{path}"], text=True, timeout=400
    )


def test_every_built_in_runs_on_every_device_and_survives_a_restart(machine, inventory):
    job = main_job(inventory, rounds=2, samples=3)
    # Posted before Ray is up: it must wait in the queue, and not find its devices missing.
    service = machine.serve(ready=False)
    job_id = json.loads(curl(service, "jobs", "-d", json.dumps(job)))["id"]
    events = curl(service, f"jobs/{job_id}/events")
    results = json.loads(curl(service, f"jobs/{job_id}/results"))["items"]
    assert_all_ok(job, results)
    assert events.count("event: result") == len(results)
    assert '"state":"running"' in events

    for result in results:
        metrics, name = result["metrics"], result["benchmark"]
        assert metrics["time"]["low"] <= metrics["time"]["value"] <= metrics["time"]["high"]
        if name == "avg_filter":
            phases = [metrics[x]["value"] for x in ("upload", "with_upload", "end_to_end")]
            assert phases == sorted(phases)
            assert metrics["download"]["value"] > 0
        if name == "call_overhead":
            assert metrics.keys() >= {"library", "rpc"}
            assert result["info"].keys() >= {"library_version", "device_version"}
        if result["device"]["kind"] == "dsp" and name != "noop":
            assert [metrics[x]["estimated"] for x in ("time", "cycles", "rpc", "host_time")] == [
                True
            ] * 3 + [False]
    details = [service.client.result(x["id"]) for x in results]
    assert all(x.environment["cpu"] and len(x.metrics["time"].samples) >= 2 for x in details)

    service.stop()
    restarted = machine.serve(ready=False)
    assert [restarted.client.result(x["id"]) for x in results] == details


def test_halide_runs_under_the_service_in_an_interpreter_that_has_it(machine, inventory):
    python, engines = needs.halide_python(), ["native", "model", "hexagon", "emulated"]
    devices = [f"{needs.device(inventory, engine).kind}:{engine}" for engine in engines]
    entries = [
        {"name": "sparse_xent", "implementations": "halide", "params": {"classes": 50}},
        {"file": str(ROOT / "examples/hexagon/brighten.py")},
    ]
    job = {"python": python, "devices": devices, "measure": {"rounds": 1, "samples": 1}}
    service = machine.serve(ready=False)
    finished = service.client.wait(service.client.submit(job | {"benchmarks": entries}), 400)
    results = list(service.client.results(finished))
    assert [x.error for x in results if not (x.status == "ok" and x.checked)] == []
    assert {(x.benchmark, x.device.engine) for x in results} == {
        (name, engine) for name in ("sparse_xent", "brighten") for engine in engines
    }
    with_roofline = {x.device.engine for x in results if "roofline" in x.info}
    assert with_roofline == set(engines) - {"emulated"}
    assert all("halide" in service.client.result(x.id).environment["libraries"] for x in results)


def test_the_client_and_the_command_line_find_the_service(
    machine, new_postgres_database, monkeypatch
):
    machine.variables["BENCHYARD_DB"] = new_postgres_database()
    service = machine.serve()
    # Only the service knows the database now, so whatever works went through it.
    del machine.variables["BENCHYARD_DB"]
    assert (machine.data / "token").stat().st_mode & 0o777 == 0o600
    assert f"{service.url}/login?token={service.token}" in service.log.read_text()
    ran = machine.json("run", "noop", "--param", "seed=1,2", *QUICK)

    monkeypatch.setenv("BENCHYARD_DATA", str(machine.data))
    with Client() as client:
        assert [x.model_dump(mode="json")["metrics"] for x in client.results(ran["job"]["id"])] == [
            x["metrics"] for x in ran["results"]
        ]
        job = client.submit({"benchmarks": [{"name": "nap", "params": {"seconds": 1000}}]})
        with pytest.raises(TimeoutError):
            client.wait(job, timeout=0.5)
        client.cancel(job)
        following = client.wait(
            client.submit({"benchmarks": {"name": "noop"}, "measure": {"rounds": 1}}), 120
        )
        assert [x.state for x in client.jobs()] == ["finished", "cancelled", "finished"]
        assert following.counts.ok == 1
        assert "noop" in [x.name for x in client.benchmarks()]
        with pytest.raises(InvalidInput, match="did you mean 'noop'"):
            client.plan({"benchmarks": [{"name": "nop"}]})
    with pytest.raises(Unauthorized):
        Client(service.url, "wrong").devices()
    # The folder's token goes to the folder's service alone.
    assert "authorization" not in Client("http://127.0.0.1:1")._http.headers


def test_the_demo_covers_every_built_in_on_every_device_present(machine):
    machine.variables["BENCHYARD_TOKEN"] = "chosen-by-the-admin"
    service = machine.serve("--demo", ready=False)
    (job,) = service.client.jobs()
    assert job.counts.total == 7 * len({x.device_class for x in service.client.devices()})
    assert job.counts.skipped == 0
    assert f"/jobs/{job.id}" in service.log.read_text()
    assert service.token not in service.log.read_text()
    service.stop()
