"""From a sweep to a named commit, with the real service, git and a receiver."""

import os
import signal

import httpx2
import pytest

from tests.processes import ROOT, eventually
from tests.receiver import receiver
from tests.repository import SPIN, Repository

BENCHMARK = """
import os, benchyard, library

@benchyard.benchmark
def work():
    machine = float(open(os.environ["SLOWNESS"]).read())
    return benchyard.Work(lambda: library.run(machine), check=lambda answer: answer == 42)
"""
BROKEN = "def run(:\n"
QUICK = {"max_seconds": 5, "warmup_seconds": 0}


def library(seconds, answer=42):
    return f"{SPIN}\ndef run(machine):\n    spin({seconds / 5} * machine)\n    return {answer}\n"


def history(path, count, changes):
    """`changes` has the files that some of the commits write."""
    repository = Repository(path)
    first = {"bench.py": BENCHMARK, "library.py": "import extra\n" + library(0.001), "extra.py": ""}
    files = [(first if x == 0 else {"log": str(x)}) | changes.get(x, {}) for x in range(count)]
    return repository, [repository.commit(each) for each in files]


def changed(seconds=0.001, answer=42):
    return {"library.py": "import extra\n" + library(seconds, answer)}


@pytest.fixture
def slowness(tmp_path):
    (path := tmp_path / "slowness").write_text("1")
    return path


def test_a_regression_is_confirmed_traced_told_and_closed(machine, slowness):
    changes = {
        40: {"extra.py": BROKEN},
        41: changed(0.00105) | {"extra.py": ""},
        60: changed(0.0009),
    }
    repository, commits = history(machine.folder / "code", 64, changes)
    service = machine.serve("--devices", "cpu")
    job = {
        "source": {"git": str(repository.path), "revision": "night"},
        "env": {"SLOWNESS": str(slowness)},
        "benchmarks": [{"file": "bench.py"}],
        "measure": QUICK | {"rounds": 1, "samples": 41},
    }
    schedule = service.client.add_schedule({"name": "n", "cron": "@yearly", "job": job})

    def sweep(index):
        repository.git("branch", "--force", "night", commits[index])
        assert service.client.wait(service.client.run_schedule(schedule)).counts.ok == 1

    def told(words):
        return eventually(lambda: [x for x in inbox.messages if words in x["title"]], 120)

    with receiver() as inbox:
        service.client.add_target({"url": f"http://{inbox.address}/"})
        for index in (0, 3, 6, 9, 12, 15, 18, 21, 24, 27):
            sweep(index)
        assert service.client.alerts() == []

        slowness.write_text("1.3")
        sweep(30)
        (notice,) = told("Alert 1 is open")
        assert "Cause: the machine" in notice["text"]
        assert (service.client.alert(1).cause, service.client.alert(1).culprit) == ("machine", None)
        slowness.write_text("1")
        service.client.exclude(service.client.alert(1).changes[0].change.result, "a backup ran")

        sweep(50)
        eventually(lambda: [x for x in service.client.alerts() if x.state == "confirmed"], 120)
        os.killpg(service.process.pid, signal.SIGKILL)
        service.process.wait()
        service = machine.serve("--devices", "cpu")
        (notice,) = told("Alert 2 is confirmed")
        assert f"Culprit: {commits[41]}" in notice["text"]
        assert commits[41][:10] in machine.run("alerts").stdout
        alert = service.client.alert(2)
        bisection = service.client.bisection(alert.bisection)
        assert (alert.cause, alert.culprit, bisection.skipped) == (
            "code",
            commits[41],
            [commits[40]],
        )
        page = httpx2.get(
            f"{service.url}/alerts/2",
            headers={"Authorization": f"Bearer {service.token}"},
            trust_env=False,
        )
        assert commits[41][:10] in page.raise_for_status().text
        assert bisection.ratio == pytest.approx(1.05, abs=0.01)
        assert {service.client.job(x.job).priority for x in bisection.probes} == {-10}
        # This night's digest follows the alert's own notice, and an earlier night has had one.
        culprit = f"culprit {commits[41][:10]}"
        eventually(lambda: culprit in told("n ran, with an alert")[-1]["text"], 120)

        sweep(63)
        told("Alert 2 is fixed")
    assert len(service.client.history(alert.changes[0].series, "night")) == 12


def test_the_command_finds_the_first_wrong_commit_without_a_service(machine, slowness):
    changes = {3: {"extra.py": BROKEN}, 4: {"extra.py": ""}, 5: changed(answer=41)}
    repository, commits = history(machine.folder / "code", 7, changes)
    machine.cwd = repository.path
    options = ("bench.py", "--env", f"SLOWNESS={slowness}", "--measure", "warmup_seconds=0")
    found = machine.json("bisect", commits[0], "main", *options)
    assert (found["culprit"], found["bisection"]["skipped"]) == (commits[5], [commits[3]])
    assert [x["status"] for x in found["results"]] == ["ok", "wrong"]

    equal = machine.run("bisect", commits[0], commits[2], *options)
    assert (equal.returncode, "nothing to find" in equal.stdout) == (4, True)
    for ends, cause in (
        ((commits[2], commits[0]), "swapped"),
        (("none", "main"), "does not exist"),
    ):
        refused = machine.run("bisect", *ends, *options)
        assert (refused.returncode, cause in refused.stderr) == (2, True)


def test_schedules_are_applied_from_a_file_and_run_by_hand(machine):
    def apply(text, *options, **more):
        (machine.folder / "nights.yaml").write_text(text)
        return machine.run("schedule", "apply", "nights.yaml", *options, **more)

    (machine.folder / "job.toml").write_text(
        '[[benchmarks]]\nname = "noop"\n[measure]\nrounds = 1\nsamples = 1\n'
    )
    first, second = (f"- {{name: {x}, cron: '@nightly', job: job.toml}}\n" for x in "ab")
    assert "At 02:00" in apply(f"schedules:\n{first}{second}").stdout
    machine.json("schedule", "pause", "a")
    refused = apply(f"schedules:\n{first.replace('@nightly', '@daily')}{second.replace('@', '')}")
    assert (refused.returncode, "b: cron" in refused.stderr) == (2, True)
    assert apply(f"schedules:\n{first}", "--prune").returncode == 0
    (only,) = machine.json("schedule")["items"]
    assert (only["id"], only["cron"], only["paused"]) == (1, "@nightly", True)
    assert machine.json("schedule", "run", "a")["job"]["schedule"] == 1
    assert " ran " in machine.run("schedule", "show", "1").stdout
    example = machine.json("schedule", "apply", ROOT / "examples/schedules/nightly.yaml")
    assert len(example["items"][0]["job"]["benchmarks"]) == 7
