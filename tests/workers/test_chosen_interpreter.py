"""Built-ins in the interpreter that `--python` names."""

import json
import shlex
import subprocess
import sys

from benchyard.messages import Subject
from benchyard.models import JobRequest, Measure
from benchyard.orchestrator.planning import plan_job
from benchyard.workers.batch import Recipe, Trial
from benchyard.workers.device_worker import DeviceWorker
from tests import needs
from tests.fleets import LAPTOP, outcome
from tests.machine import QUICK
from tests.workers.kernels.built_ins import get_defaults
from tests.workers.test_device_worker import finish

SMALL_FILTER = (
    "avg_filter",
    "--param",
    "dtype=float32",
    "--param",
    "width=64",
    "--param",
    "height=8",
)


def test_against_halide_compares_what_that_interpreter_has(machine):
    python = needs.halide_python()
    options = ("--against", "halide", "--python", python)
    ran = machine.json("run", *SMALL_FILTER, *options, *QUICK, status=4)
    # The node has OpenCV, but that interpreter does not.
    assert {x["implementation"] for x in ran["comparison"]["items"]} == {"numba", "numpy"}
    assert all(x["status"] == "ok" and x["checked"] for x in ran["results"])


def test_a_result_is_reproduced_in_the_same_interpreter(yard):
    request = JobRequest.read({"benchmarks": {"name": "noop"}, "python": "/opt/env/bin/python"})
    plan = plan_job(request, LAPTOP)
    job = yard.store.jobs.create(request, [], plan, None, None)
    lease = yard.store.queue.lease(job.id, yard.store.node.devices[0], "test")
    yard.store.queue.record(lease, [outcome(lease.trials[0])], release=True)
    assert json.loads(shlex.split(yard.result(1).reproduce)[2])["python"] == request.python


def test_a_library_that_the_interpreter_lacks_is_a_skip_and_a_fault(machine, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "empty"], check=True)
    python = tmp_path / "empty/bin/python"
    ran = machine.json("run", "noop", "sparse_xent", "--python", python, *QUICK, status=3)
    noop, xent = ran["results"]
    assert (noop["status"], xent["status"]) == ("ok", "skipped")
    assert xent["error"] == f"numba is not installed for {python}; pip install numba"
    ran = machine.json("run", "noop", "--device", "dsp:model", "--python", python, status=3)
    assert ran["results"][0]["error"].startswith("numpy is not installed")


def test_a_trial_that_was_queued_for_halide_is_skipped_with_the_remedy(inventory, site):
    """Release 0.1.0 planned these for the node's own interpreter."""
    subject = Subject("sparse_xent", "benchyard.workers.kernels.sparse_xent:sparse_xent")
    recipe = Recipe(subject=subject, measure=Measure(rounds=1, samples=1))
    worker = DeviceWorker(needs.device(inventory, "native"), site)
    worker.begin([Trial(0, recipe, get_defaults("sparse_xent"), "halide", 1)])
    (result,) = finish(worker)
    assert result.status == "skipped"
    assert "pip install halide llvmlite" in result.error
    assert "--python" in result.error
