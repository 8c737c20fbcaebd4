"""The example projects and the CI workflows, each run as it is written."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests import needs
from tests.machine import QUICK
from tests.repository import Repository

ROOT = Path(__file__).parents[1]
# Too few pairs for a verdict on speed, which a loaded machine could change.
INCONCLUSIVE = 4


@pytest.fixture
def repository(machine):
    made = Repository(machine.folder / "project")
    machine.cwd = made.path
    return made


def copy_example(name, repository):
    """The arguments of each command in its README."""
    shutil.copytree(ROOT / "examples" / name, repository.path, dirs_exist_ok=True)
    repository.commit()
    lines = re.findall(r"^benchyard (.*)", (repository.path / "README.md").read_text(), re.M)
    return [[*shlex.split(line), *QUICK] for line in lines]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def values(document, key):
    return {result[key] for result in document["results"]}


def test_the_python_project(machine, repository):
    run, against, compare = copy_example("python", repository)
    document = machine.json(*run)
    assert document["job"]["counts"]["ok"] == 4
    assert values(document, "checked") == {True}

    document = machine.json(*against, status=INCONCLUSIVE)
    assert values(document, "implementation") == {"convolution", "running_sum"}
    assert values(document, "status") == {"ok"}

    edit(repository.path / "src/smoothing/__init__.py", "1 / width", "2 / width")
    assert machine.json(*compare, status=3)["comparison"]["verdict"] == "wrong"


def test_the_cmake_project(machine, repository):
    for program in ("cmake", "g++", "make"):
        needs.program(program, program)
    needs.file("/usr/include/benchmark/benchmark.h", "libbenchmark-dev")
    run, compare = copy_example("cmake", repository)
    document = machine.json(*run)
    assert document["job"]["counts"]["ok"] == 4
    timed_whole = [x["params"] for x in document["results"] if x["benchmark"] == "count_primes"]
    assert sorted(x["limit"] for x in timed_whole) == [100_000, 10_000_000]

    edit(repository.path / "sieve.cpp", "n = 2", "n = 3")
    results = machine.json(*compare, status=3)["results"]
    failed = [x for x in results if x["status"] != "ok"]
    assert [x["side"] for x in failed] == ["head", "head"]
    assert all("wrong number of primes" in x["error"] for x in failed)
    assert not (repository.path / "build").exists()


def test_the_onnx_model(machine, repository, inventory):
    [run] = copy_example("onnx", repository)
    document = machine.json(*run)
    assert values(document, "status") == {"ok"}
    assert values(document, "checked") == {True}
    assert all(x["info"]["intra_op_threads"] == x["threads"] for x in document["results"])

    needs.device(inventory, "emulated")
    document = machine.json(*run, "--device", "gpu:emulated", status=3)
    assert values(document, "status") == {"failed"}
    assert all("fallback to CPU EP" in error for error in values(document, "error"))


@pytest.fixture
def pull_request(repository):
    """The commits of a branch that breaks an answer, and of a main that has moved on."""
    benchmark = """
        import benchyard, settings

        @benchyard.benchmark
        def answer():
            return benchyard.Work(lambda: settings.ANSWER, expect=lambda: 42)
        """
    fork = repository.commit({"benchmarks/answer.py": benchmark, "settings.py": "ANSWER = 42"})
    main = repository.commit({"settings.py": "raise SystemExit"})
    repository.git("checkout", "--detach", fork)
    return fork, main, repository.commit({"settings.py": "ANSWER = 41"})


def run_gate(machine, line, **variables):
    machine.add_command_to_path()
    done = subprocess.run(
        ["sh", "-euc", line],
        cwd=machine.cwd,
        env=machine.variables | variables,
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
    )
    assert done.returncode == 3, done.stdout + done.stderr


def test_the_github_workflow(machine, pull_request):
    workflow = YAML(typ="safe").load(ROOT / "deploy/github-actions.yml")
    checkout, *_, gate = steps = workflow["jobs"]["compare"]["steps"]
    assert (workflow["on"], workflow["permissions"]) == ("pull_request", {"contents": "read"})
    assert checkout["with"] == {"fetch-depth": 0, "persist-credentials": False}
    assert not any("${{" in step.get("run", "") for step in steps)

    _, main, head = pull_request
    event = {
        "${{ github.event.pull_request.base.sha }}": main,
        "${{ github.event.pull_request.head.sha }}": head,
    }
    variables = {name: event[expression] for name, expression in gate["env"].items()}
    summary = machine.folder / "summary"
    summary.touch()
    run_gate(machine, gate["run"], GITHUB_STEP_SUMMARY=str(summary), **variables)
    assert "expected 42" in summary.read_text()


def test_the_gitlab_job(machine, pull_request):
    job = YAML(typ="safe").load(ROOT / "deploy/gitlab-ci.yml")["benchmarks"]
    assert job["variables"]["GIT_DEPTH"] == "0"
    [line], artifacts = job["script"], job["artifacts"]
    run_gate(machine, line, CI_MERGE_REQUEST_DIFF_BASE_SHA=pull_request[0])
    [case] = ElementTree.parse(machine.cwd / artifacts["reports"]["junit"]).iter("testcase")
    assert "expected 42" in ElementTree.tostring(case, "unicode")
    assert all((machine.cwd / path).exists() for path in artifacts["paths"])
