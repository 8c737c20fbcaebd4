"""Process pools and compilers, where benchmarks run as a separate user."""

from tests.child_processes import CHILD_PROCESSES
from tests.machine import QUICK
from tests.repository import Repository


def test_they_import_benchyard_in_an_environment_without_it(deployed):
    project = Repository(deployed.data / "project")
    project.commit({"bench.py": CHILD_PROCESSES, "requirements.txt": ""})
    deployed.give(deployed.data)
    (result,) = deployed.json("run", project.path, "--isolated", *QUICK)["results"]
    assert result["status"] == "ok"
