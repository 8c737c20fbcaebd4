"""Machines that join, as a user would have them do. Run it through `network.isolated`."""

import json
import subprocess
import sys
from pathlib import Path

from benchyard import Client
from benchyard.orchestrator.cluster.joining import this_joiner
from benchyard.settings import Settings
from tests import tracing
from tests.cluster.network import TOKEN, Box, make_bridge, run
from tests.machine import COMMAND, QUICK
from tests.processes import eventually

BENCHMARK = """
import os, benchyard

@benchyard.benchmark
def where():
    return benchyard.Work(lambda: 1, info={"place": os.environ["LC_PLACE"], "file": __file__})
"""
AUTOSCALER_METRICS = 44217
# Ray as its own users start it, with the settings that the manual gives them.
QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "of-the-existing-cluster",
    "RAY_kill_child_processes_on_worker_exit": "false",
}


def certify(folder, *boxes):
    """One certificate that signs itself and names every node."""
    names = ",".join(f"IP:{x}" for x in ("127.0.0.1", *(box.address for box in boxes)))
    files = ("-keyout", folder / "tls.key", "-out", folder / "tls.crt")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc")
    request = ("-x509", *key, "-subj", "/CN=fleet")
    run("openssl", "req", *request, *files, "-addext", f"subjectAltName={names}")
    (folder / "ca.crt").symlink_to("tls.crt")
    return {"BENCHYARD_RAY_TLS": str(folder)}


def run_work_in_progress(box, service):
    """From a repository that only the service's machine has. Gives the command's document."""
    folder = service.disk / "project"
    folder.mkdir()
    (folder / "bench.py").write_text(BENCHMARK)
    script = (
        "cd /mnt/project; git init -q; git add .; git -c user.name=a -c user.email= commit -qm a; "
        'echo "# more" >>bench.py; exec "$@"'
    )
    selector = {"kind": "cpu", "labels": {"node": box.name}}
    job = json.dumps(
        {"devices": selector, "benchmarks": {"file": "bench.py"}, "python": sys.executable}
    )
    command = ["env", f"BENCHYARD_URL={service.url}", COMMAND, "run", job, *QUICK, "--json"]
    done = service.spawn("sh", "-ec", script, "sh", *command, stdout=subprocess.PIPE)
    (result,) = json.loads(done.communicate(timeout=120)[0])["results"]
    assert (result["status"], result["device"]["node"]) == ("ok", box.name), result
    assert result["revision"]["dirty"]
    assert result["info"]["place"] == box.name
    assert result["info"]["file"].startswith(box.variables["BENCHYARD_DATA"])


def with_a_worker(logs):
    head, worker = Box("head", 10, logs), Box("worker", 11, logs)
    tls = certify(logs, head, worker)
    worker.start(
        *(*tracing.STRACE, "--daemonize", "-o", logs / "trace"),
        *(COMMAND, "worker", "--join", head.url, "--label", "rack=7", "--cores-per-device", 1),
        **tls,
        LC_PLACE="worker",
        BENCHYARD_DATA="/mnt/its own",
    )
    head.serve(**tls, LC_PLACE="head", BENCHYARD_DEVICES="none")
    worker.wait_to_say("Ready")
    client = Client(head.url, TOKEN)
    assert {(x.node, x.labels["rack"]) for x in client.devices()} == {("worker", "7")}
    run_work_in_progress(worker, head)
    listening = head.spawn("ss", "-ltn", stdout=subprocess.PIPE, text=True).communicate()[0]
    assert ":8642 " in listening
    assert f"0.0.0.0:{AUTOSCALER_METRICS} " not in listening

    job = {"source": {"git": "/mnt/project"}, "benchmarks": {"file": "bench.py"}}
    (result,) = client.results(client.wait(client.submit(job), timeout=60))
    assert result.status == "failed"
    assert "/mnt/project is a path, which this node lacks" in result.error

    # Ray answers in TLS.
    cluster = client.cluster(this_joiner(Settings(ray_tls=logs)))
    probe = ["openssl", "s_client", "-connect", cluster.address, "-alpn", "h2"]
    said = subprocess.run(probe, input="", capture_output=True, text=True, timeout=30, check=False)
    assert "BEGIN CERTIFICATE" in said.stdout

    for variable, cause in (("BENCHYARD_TOKEN=x", "Bearer"), ("BENCHYARD_RAY_TLS=", "RAY_TLS")):
        command = ["env", variable, "BENCHYARD_DATA=/mnt/2", COMMAND, "worker", "--join", head.url]
        refused = worker.spawn(*command, stderr=subprocess.PIPE, text=True)
        assert cause in refused.communicate(timeout=60)[1]
        assert refused.returncode == 2

    entry = {"name": "ticking", "params": {"ticks": 100_000}}
    job = client.submit({"benchmarks": entry})
    eventually(worker.ticks.read_text)
    worker.process.terminate()
    assert worker.process.wait(60) == 0
    eventually(lambda: not worker.processes("strace"))
    assert (worker.processes(), list(worker.disk.glob("benchyard-*"))) == ([], [])
    # In a fleet, Ray listens on every address.
    strays = tracing.strays(logs / "trace", head.address, worker.address, "::")
    assert strays == [], strays
    eventually(lambda: [x.state for x in client.job(job).waiting] == ["away"])
    assert [x.fault for x in client.devices() if x.fault] == []


def with_an_existing_cluster(logs):
    ray, service = Box("ray", 10, logs), Box("service", 11, logs)
    (ray.disk / "ray_bootstrap_config.yaml").write_text("{}")
    options = ("--head", "--block", "--include-dashboard=false", "--disable-usage-stats")
    sizes = ("--num-cpus=1", f"--object-store-memory={80 * 2**20}")
    start = (Path(COMMAND).with_name("ray"), "start", f"--node-ip-address={ray.address}")
    ray.start(*start, *options, *sizes, **QUIET_RAY, LC_PLACE="ray", BENCHYARD_DATA="/mnt/pod")
    service.serve(
        BENCHYARD_RAY_ADDRESS=f"{ray.address}:6379",
        BENCHYARD_RAY_TOKEN=QUIET_RAY["RAY_AUTH_TOKEN"],
        BENCHYARD_DEVICES="none",
    )
    service.wait_to_say("Ready")
    client = Client(service.url, TOKEN)
    assert [x.node for x in eventually(client.devices)] == ["ray"]
    run_work_in_progress(ray, service)
    service.process.terminate()
    assert service.process.wait(60) == 0
    assert service.processes() == []
    eventually(lambda: not ray.processes("ray::DeviceAct"))
    assert ray.processes("raylet")


if __name__ == "__main__":
    make_bridge()
    globals()[sys.argv[2]](Path(sys.argv[1]))
