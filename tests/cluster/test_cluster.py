"""Several machines, made of namespaces. Each test is a program that runs among them."""

import json
import subprocess

import pytest

from tests import needs
from tests.cluster import faults, network


@pytest.fixture
def among_machines(tmp_path):
    for program, package in (("nsenter", "util-linux"), ("ip", "iproute2"), ("openssl", "openssl")):
        needs.program(program, package)
    if subprocess.run([*network.ISOLATED, "true"], check=False, capture_output=True).returncode:
        pytest.skip("needs permission to make a network namespace")

    def run(module, *arguments):
        command = network.isolated(module, tmp_path, *arguments)
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
        logs = "".join(f"\n{x.name}:\n{x.read_text()[-3000:]}" for x in tmp_path.glob("*.log"))
        assert done.returncode == 0, done.stdout + done.stderr + logs
        return done.stdout

    return run


def test_a_worker_joins_over_tls_runs_uncommitted_work_and_leaves(among_machines):
    needs.program("strace", "strace")
    among_machines("joining", "with_a_worker")


def test_the_nodes_of_an_existing_cluster_are_put_to_work_and_left_running(among_machines):
    among_machines("joining", "with_an_existing_cluster")


def test_faults_lose_nothing(among_machines):
    names = ["postgres", "actor@other", "full_disk@other", "frozen@dispatcher"]
    *struck, audit = map(json.loads, among_machines("faults", 1, *names).splitlines())
    assert len(struck) == len(names)
    assert {name: found for name, found in audit["broken"].items() if found} == {}
    assert audit["results"].keys() == {"ok"}
    assert audit["firings"] >= len(names)


def test_an_overlap_would_be_seen():
    assert faults.overlaps("a\na\nb\nb\n") == 0
    assert faults.overlaps("a\nb\na\nc\n") == 1
