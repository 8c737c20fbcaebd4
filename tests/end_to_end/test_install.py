"""Installed as users would, outside the checkout, with dependencies from the package index."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.child_processes import CHILD_PROCESSES
from tests.end_to_end.main_job import assert_all_ok, main_job
from tests.interpreters import find_python
from tests.machine import QUICK
from tests.processes import ROOT
from tests.repository import Repository


def run_uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture
def install(machine):
    """Return a function that installs Benchyard from a URL, for `machine` to run."""
    environment = machine.folder / "an environment"
    python = environment / "bin/python"

    def install_from(url, base_python):
        run_uv("venv", "--python", base_python, environment)
        options = ("--python", python, "--constraints", ROOT / "requirements.lock")
        run_uv("pip", "install", *options, f"benchyard[triton] @ {url}")
        program = "from importlib.metadata import files; print(*files('benchyard'))"
        files = subprocess.check_output([python, "-I", "-c", program], text=True).split()
        top_levels = {Path(file).parts[0] for file in files} - {".."}
        assert {name for name in top_levels if not name.endswith(".dist-info")} == {"benchyard"}
        machine.command = str(environment / "bin/benchyard")
        del machine.variables["PYTHONPATH"]

    yield install_from
    shutil.rmtree(environment, ignore_errors=True)


def run_main_job(machine, inventory):
    job = main_job(inventory, rounds=1, samples=1)
    # At full size, this takes most of the job's time on the simulated devices.
    (avg_filter,) = (entry for entry in job["benchmarks"] if entry["name"] == "avg_filter")
    avg_filter["params"] = {"width": 256, "height": 16}
    assert_all_ok(job, machine.json("run", json.dumps(job))["results"])


def test_a_wheel_runs_the_main_job_through_the_service(machine, inventory, install):
    # By way of the source distribution, which must carry the symlinked directories too.
    output_directory = machine.folder / "dist"
    options = ("--python", sys.executable, "--no-build-isolation", "--out-dir", output_directory)
    run_uv("build", *options, ROOT)
    install(next(output_directory.glob("*.whl")).as_uri(), sys.executable)

    service = machine.serve(ready=False)
    run_main_job(machine, inventory)
    assert [job.state for job in service.client.jobs()] == ["finished"]
    service.stop()

    # The installation has a space in its path, and a job's environment is built from its files.
    project = Repository(machine.folder / "project")
    project.write({"requirements.txt": "benchyard", "bench.py": CHILD_PROCESSES})
    machine.json("run", project.path, "--isolated", *QUICK)


def test_a_git_url_on_python_3_15_runs_all_that_needs_no_service(machine, inventory, install):
    source = machine.folder / "source"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    Repository(source).commit()
    install(f"git+{source.as_uri()}", find_python("3.15"))

    run_main_job(machine, inventory)
    for command in ("serve", "worker"):
        refusal = machine.run(command)
        (line,) = (refusal.stdout + refusal.stderr).splitlines()
        assert (refusal.returncode, f"`{command}` needs Python 3.14" in line) == (2, True)

    machine.json("import", ROOT / "tests/formats/files/pyperf.json")
    assert machine.json("history")
    backup = machine.run("db", "backup", machine.folder)
    assert backup.returncode == 0, backup.stderr
    project = Repository(machine.folder / "project")
    machine.cwd = project.path
    source_code = """
        import benchyard

        @benchyard.benchmark
        def answer():
            return benchyard.Work(lambda: %d, expect=lambda: 42)
        """
    project.commit({"bench.py": source_code % 42})
    project.commit({"bench.py": source_code % 41})
    document = machine.json("compare", "HEAD~", "HEAD", "bench.py", *QUICK, status=3)
    assert [item["verdict"] for item in document["comparison"]["items"]] == ["wrong"]
