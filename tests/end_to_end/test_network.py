"""A whole start, a job and a stop under strace, in a network namespace that has only loopback."""

import subprocess

import pytest

from tests import needs, tracing

# The namespace has no resolver and no route, so any attempt to leave shows up as a failed call.
SCRIPT = f"""
set -e
ip link set lo up
{" ".join(tracing.STRACE)} -o trace sh -c 'echo $$ >pid; exec "$0" serve' "$0" >log 2>&1 &
ask() {{ curl -s --noproxy '*' -o /dev/null "$@"; }}
for _ in $(seq 600); do ask -f 127.0.0.1:8642/readyz && break; sleep 0.2; done
ask -w '%{{http_code}}' -d '{{}}' 127.0.0.1:8642/api/v1/jobs >status
"$0" run noop --device cpu,dsp --measure rounds=2 >results
ss --listening --tcp --udp --numeric --no-header >listeners
kill "$(cat pid)"
wait
"""


def test_nothing_but_loopback_is_used_and_a_stranger_gets_401(machine):
    for program, package in (("strace", "strace"), ("ip", "iproute2"), ("curl", "curl")):
        needs.program(program, package)
    isolated = [needs.program("unshare", "util-linux"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], check=False, capture_output=True).returncode:
        pytest.skip("needs permission to make a network namespace")
    variables = {name: x for name, x in machine.variables.items() if not name.startswith("RAY_")}
    command = [*isolated, "bash", "-c", SCRIPT, machine.command]
    subprocess.run(command, env=variables, cwd=machine.folder, check=True, timeout=300)

    assert (machine.folder / "status").read_text() == "401"
    assert tracing.strays(machine.folder / "trace") == []
    listeners = [
        line.split()[4] for line in (machine.folder / "listeners").read_text().splitlines()
    ]
    assert len(listeners) > 3
    assert all(
        tracing.address(each.rpartition(":")[0].strip("[]")).is_loopback for each in listeners
    )


def test_ray_is_not_let_to_look_into_a_tpu(monkeypatch):
    """Only Ray's choice of an accelerator runs here. Its questions about one would call out."""
    from ray._private.accelerators import TPUAcceleratorManager as Tpu
    from ray._private.resource_and_label_spec import ResourceAndLabelSpec

    from benchyard.orchestrator.cluster.driver import RESOURCES

    monkeypatch.setattr(Tpu, "get_current_node_num_accelerators", lambda: 4)
    assert ResourceAndLabelSpec._get_current_node_accelerator(0, {}) == (Tpu, 4)
    assert ResourceAndLabelSpec._get_current_node_accelerator(0, RESOURCES) == (None, 0)
