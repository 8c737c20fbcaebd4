"""Each runs the installed command as a user who is not root, with benchmarks as a second one."""

import hashlib
import json
import os
import signal
import sys

import pytest

from tests.machine import QUICK
from tests.operations.as_service import BENCHMARKS, SERVICE
from tests.processes import eventually
from tests.repository import Repository, by_name

LOOKS_AROUND = """
import os, pathlib, subprocess, benchyard

def refused(action, *arguments):
    try:
        action(*arguments)
    except PermissionError:
        return True
    return False

@benchyard.benchmark
def looks_around():
    data, worker = pathlib.Path(os.environ["DATA"]), os.getsid(0)
    status = pathlib.Path("/proc/self/status").read_text().splitlines()
    return benchyard.Work(lambda: None, info={
        "uid": os.getuid(),
        "built by": pathlib.Path("built-by").read_text().split(),
        "capabilities": [x.split()[1] for x in status if x[:6] in ("CapPrm", "CapAmb")],
        "refused": [
            refused(open, data / "benchyard.db"),
            refused(open, data / "cache/planted", "w"),
            refused(open, f"/proc/{worker}/environ"),
            refused(os.kill, worker, 0),
            refused(os.setuid, 0),
        ],
        "secrets": [x for x in os.environ.values() if "hunter2" in x],
        "history": subprocess.getoutput("git log --format=%s"),
        "files": [pathlib.Path(x).read_text() for x in ("library/part", "in/asset")],
    })
"""
FINDS_ITS_SITE = "from benchyard.workers.site import Settings, Site; Site.here(Settings())"


def asset(path, name):
    return {"url": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "as": name}


def job(machine, *options, status=0, **fields):
    document = machine.json("run", json.dumps(fields), *QUICK, *options, status=status)
    return by_name(document)


def test_a_pull_requests_code_gets_its_files_and_none_of_the_services(deployed):
    library, code = (Repository(deployed.data / name) for name in ("library", "code"))
    library.commit({"part": "of a submodule"})
    code.git("submodule", "add", library.path, "library")
    code.commit({"bench.py": LOOKS_AROUND, "requirements.txt": ""})
    deployed.give(deployed.data)
    (deployed.folder / "asset").write_text("an asset")
    deployed.variables |= {"BENCHYARD_TOKEN": "hunter2", "GIT_ASKPASS": "hunter2"}
    request = {
        "source": {"git": str(code.path), "revision": "main", "setup": "id -u > built-by"},
        "assets": [asset(deployed.folder / "asset", "in/asset")],
        "env": {"DATA": str(deployed.data)},
        "benchmarks": [{"file": "bench.py"}],
    }
    seen = job(deployed, "--isolated", **request)["looks_around"]["info"]
    assert (
        seen.items()
        >= {
            "uid": BENCHMARKS,
            "built by": [str(BENCHMARKS)],
            "capabilities": ["0" * 16] * 2,
            "refused": [True] * 5,
            "secrets": [],
            "history": "A change",
            "files": ["of a submodule", "an asset"],
        }.items()
    )
    assert {x.lstat().st_uid for x in deployed.data.rglob("*")} == {SERVICE}

    # The next build evicts that one, and may not have the service's files as assets.
    deployed.variables["BENCHYARD_CACHE_BYTES"] = "1"
    (built,) = deployed.home.glob(".cache/benchyard/*/builds/*/source")
    program = {"benchmarks": [{"name": "it", "command": ["true"]}]}
    job(deployed, source={"git": str(library.path), "revision": "main"}, **program)
    assert not built.exists()
    request = request | program | {"assets": [asset(deployed.data / "node", "key")]}
    assert "Permission denied" in job(deployed, status=3, **request)["it"]["error"]


def test_the_services_git_runs_nothing_that_the_user_has_configured(deployed):
    theirs, mark = Repository(deployed.home / "code"), deployed.data / "ran"
    theirs.commit({"file": ""})
    theirs.git("config", "core.fsmonitor", f"touch {mark}; false")
    deployed.give(theirs.path, BENCHMARKS)
    # As is common in containers.
    (deployed.data / ".gitconfig").write_text("[safe]\ndirectory = *\n")
    program = [{"name": "it", "command": ["true"]}]
    result = job(deployed, source={"folder": str(theirs.path)}, benchmarks=program)["it"]
    assert (result["status"], mark.exists()) == ("ok", False)


def test_devices_and_limits_work_as_ever(deployed):
    hog = ["python", "-c", "import time; x = b'x' * 2**28; time.sleep(60)"]
    results = job(
        deployed,
        status=3,
        source={"folder": str(deployed.folder)},
        benchmarks=[
            {
                "name": "memory_add",
                "devices": ["dsp:model"],
                "implementations": ["numpy"],
                "cases": [{}],
            },
            {"name": "hang", "command": ["sleep", "60"], "measure": {"timeout_seconds": 0.3}},
            {"name": "hog", "command": hog, "measure": {"memory_bytes": 2**27}},
        ],
    )
    assert [results[x]["status"] for x in ("memory_add", "hang")] == ["ok", "timeout"]
    assert "memory_bytes" in results["hog"]["error"]


def test_a_benchmark_that_stops_its_runner_still_dies_with_the_worker(deployed):
    command = ["sh", "-c", "setsid sleep 600 & sleep 600"]
    request = {"benchmarks": [{"name": "it", "command": command}]}
    worker = deployed.start("run", json.dumps(request), *QUICK)

    def theirs():
        return [x for x in deployed.processes() if x.uids().real == BENCHMARKS]

    eventually(lambda: sum(x.name() == "sleep" for x in theirs()) == 2 or worker.poll())
    assert worker.poll() is None, worker.stderr.read()
    stopped = theirs()
    for process in stopped:
        process.suspend()
    os.kill(worker.pid, signal.SIGKILL)
    eventually(lambda: not any(x.is_running() for x in stopped), 10)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x.data.chmod(0o755), "chmod 700"),
        (lambda x: x.variables.update(PATH=f"{x.variables['PATH']}:{x.home}"), "can write to"),
        (lambda x: setattr(x, "capabilities", "+setuid,+setgid"), "CAP_KILL"),
        (lambda x: x.variables.update(BENCHYARD_BENCHMARK_USER="root"), "neither root"),
    ],
)
def test_a_separation_that_would_not_hold_is_refused(deployed, spoil, cause):
    spoil(deployed)
    deployed.program = sys.executable
    assert cause in deployed.run("-c", FINDS_ITS_SITE).stderr
