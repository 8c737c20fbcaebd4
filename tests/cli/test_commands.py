"""The command line without a service."""

import signal
import subprocess
import sys

import pytest

from benchyard.models.wording import change_in_words
from tests.machine import QUICK
from tests.processes import ROOT, eventually


def test_a_run_is_stored_and_can_be_shown_again(machine):
    ran = machine.json(
        "run",
        "sparse_xent",
        "noop",
        "--param",
        "classes=1e2,3",
        "--device",
        "cpu,DSP:model",
        *QUICK,
    )
    assert ran["job"]["counts"]["ok"] == ran["job"]["counts"]["total"] == 6
    assert [x["params"].get("classes") for x in ran["results"]] == [100, 100, 3, 3, None, None]
    assert machine.json("jobs", ran["job"]["id"]) == ran
    assert machine.json("jobs")["items"] == [ran["job"]]
    table = machine.run("jobs", ran["job"]["id"]).stdout
    assert all(
        x in table for x in ("classes=100", "dsp:model (simulated)", "~", "one round", "6 ok")
    )


def test_adaptive_stopping_gives_an_interval_and_says_why_it_stopped(machine):
    (result,) = machine.json("run", "noop", "--measure", "max_seconds=1")["results"]
    time = result["metrics"]["time"]
    assert 0 < time["low"] <= time["value"] <= time["high"]
    assert result["info"]["stopped"] in ("precision", "max_seconds")
    assert result["info"]["rounds"] >= 3


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["misbehave", "--param", "how=fine,skip"], 0),
        (["misbehave", "--param", "how=fine,skip", "--fail-on", "skipped"], 3),
        (["misbehave", "--param", "how=skip"], 3),
        (["misbehave", "--param", "how=fine,segfault"], 3),
        (["noop", "--device", "cpu", "--device", "gpu:opencl"], 3),
    ],
)
def test_exit_status(machine, arguments, status):
    assert machine.run("run", *arguments, *QUICK).returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nop"], "did you mean 'noop'"),
        (["run", "noop", "--param", "seed"], "NAME=VALUE"),
        (["run", "noop", "--param", "seed=-1"], "at least 0"),
        (["run", "noop", "--measure", "round=1"], "did you mean 'rounds'"),
        (["run", "absent.yaml"], "absent.yaml: No such file"),
        (["jobs", "7"], "there is no job 7"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(machine, arguments, message):
    done = machine.run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cancels_the_job_and_keeps_its_results(machine, number):
    marker = machine.folder / "marker"
    naps = ["nap", "--param", "seconds=0,1000", "--param", f"marker={marker}", *QUICK]
    process = machine.start("run", *naps)
    eventually(lambda: [x for x in machine.json("jobs")["items"] if x["counts"]["ok"]])
    process.send_signal(number)
    stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (3, "")
    assert "is cancelled: 1 ok, 1 cancelled" in stdout
    eventually(lambda: not machine.processes(), 10)


def test_a_drained_device_is_waited_for_visibly_up_to_the_stated_time(machine):
    (cpu,) = (x for x in machine.json("devices")["items"] if x["kind"] == "cpu")
    assert "drained" in machine.run("devices", "--drain", cpu["id"]).stdout
    (machine.folder / "job.toml").write_text('wait_seconds = 4\nbenchmarks = [{name = "noop"}]')
    done = machine.run("run", "job.toml")
    assert done.returncode == 3
    assert "its device is drained" in done.stderr
    assert "no device of its class came free in 4 s" in done.stdout
    assert "drained" not in machine.run("devices", "--resume", cpu["id"]).stdout


def test_text_from_a_benchmark_cannot_drive_the_terminal(machine):
    assert (
        "planted \ufffd fault"
        in machine.run("run", "misbehave", "--param", "how=raise", *QUICK).stdout
    )
    listed = machine.run("run", "misbehave", "--param", "how=\x1b[2J\x9b", "--dry-run").stdout
    assert listed.replace("\n", "").isprintable()


def test_doctor_names_what_is_missing_and_its_cure(machine):
    machine.variables["CUDA_VISIBLE_DEVICES"] = ""
    report = machine.json("doctor")
    assert {x["kind"] for x in report["devices"]} >= {"cpu", "dsp"}
    (cuda,) = (x for x in report["missing"] if x["engine"] == "cuda")
    assert cuda["cure"] in machine.run("doctor").stdout


def test_benchmarks_lists_parameters(machine):
    assert "batch=16 classes=10000" in machine.run("benchmarks").stdout


@pytest.mark.parametrize(
    ("code", "allowed"),
    [
        ("import benchyard.workers.runner.supervisor, benchyard.workers.devices.cpu", set()),
        (
            "import benchyard.cli.main",
            {"typer", "click", "annotated_doc", "shellingham", "typing_extensions"},
        ),
    ],
)
def test_what_must_start_quickly_imports_little(code, allowed):
    probe = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    output = subprocess.check_output([sys.executable, "-c", probe], text=True, cwd=ROOT / "docs")
    imported = {name.split(".")[0] for name in output.split()} - sys.stdlib_module_names
    assert imported - allowed == {"benchyard"}


def test_a_fall_is_worded_by_the_same_factor_as_a_rise():
    worded = [change_in_words(ratio, worse=True) for ratio in (4, 0.25, 0.9)]
    assert worded == ["4x worse", "4x worse", "-10.0% worse"]
