"""A process that runs Ray on this node and, for a dispatcher, passes calls on to actors.

This is the only module that imports Ray. It has a process to itself because Ray ends the process
that it is in when its cluster fails, and cannot be started there again under another token.
"""

import json
import logging
import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Listener
from typing import Any

import psutil
import ray
from ray._private.node import Node
from ray._private.parameter import RayParams
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from benchyard.orchestrator.cluster.folder import RayFolder, publish
from benchyard.workers.runner.processes import die_with_parent

_MARK = "benchyard"
"""A Ray resource of the nodes that we start."""
# Ray takes /dev/accel* and /dev/vfio/* for TPUs, and would ask Google's metadata server about them.
RESOURCES = {_MARK: 1, "TPU": 0}
# Ray's minimum. Only batches, outcomes and pieces of snapshots pass through it.
_OBJECT_STORE_BYTES = 80 * 2**20
_LOOK_SECONDS = 0.5
_START_SECONDS = 60
_SILENT_SECONDS = 10


class DeviceActor:
    def __init__(self) -> None:
        from benchyard.orchestrator.cluster.outpost import Outpost

        self._outpost = Outpost()

    def answer(self, call: bytes) -> bytes:
        return self._outpost.answer(call)

    def ping(self) -> None:
        """Answered in a second thread, which tells a slow call from a frozen or cut-off node."""


_ACTOR: Any = ray.remote(num_cpus=0)(DeviceActor)


def main(folder: RayFolder, address: str, head: str | None, drives: bool) -> None:
    """Without a `head` to join, it is one."""
    die_with_parent()
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    here: dict[str, Any] = {"_node_ip_address": address, "_temp_dir": str(folder.rays_own)}
    # No Ray CPUs, so that on a shared cluster nobody else's work comes here.
    has: dict[str, Any] = {"num_cpus": 0, "num_gpus": 0, "resources": RESOURCES}
    has["object_store_memory"] = _OBJECT_STORE_BYTES
    if head is None:
        _disable_unused_daemons()
        ray.init(address="local", include_dashboard=False, **has, **here, **quiet)
        head = ray.get_runtime_context().gcs_address
    else:
        # What `ray start --address` does, which cannot be had on loopback.
        has |= {"gcs_address": head, "node_ip_address": address, "temp_dir": str(folder.rays_own)}
        has["include_log_monitor"] = False
        Node(RayParams(**has), shutdown_at_exit=False)
        if drives:
            ray.init(address=head, **here, **quiet)
    daemons = {x: name for x in psutil.Process().children() if (name := _daemon(x))}
    if drives:
        listener = Listener(str(folder.socket), backlog=1024)
        threading.Thread(target=_accept, args=(listener,), daemon=True).start()
    node = ray.get_runtime_context().get_node_id() if drives else None
    publish(folder.started, json.dumps({"head": head, "node": node}))
    while not (dead := [name for process, name in daemons.items() if not _daemon(process)]):
        time.sleep(_LOOK_SECONDS)
    raise RuntimeError(f"its {dead[0]} died")


def _disable_unused_daemons() -> None:
    """`ray.init` has no option for these: the dashboard's head, the autoscaler, the log monitor.

    Each is a Python process that imports Ray, and `ray.init` waits for the first.
    """
    for method in ("start_api_server", "start_monitor", "start_log_monitor"):
        setattr(Node, method, lambda *_, **__: None)


def _daemon(process: psutil.Process) -> str | None:
    with suppress(psutil.NoSuchProcess):
        if process.status() != psutil.STATUS_ZOMBIE and process.name() in ("raylet", "gcs_server"):
            return process.name()
    return None


def _accept(listener: Listener) -> None:
    while True:
        threading.Thread(target=_serve, args=(listener.accept(),), daemon=True).start()


def _serve(link: Connection[Any, Any]) -> None:
    """A link that names a node has an actor there, for as long as it lasts."""
    with link, suppress(EOFError, OSError):
        if node := link.recv():
            _relay(link, node)
        else:
            _report_nodes(link)


def _report_nodes(link: Connection[Any, Any]) -> None:
    while True:
        nodes = ray.nodes()  # type: ignore[no-untyped-call]
        alive = (x for x in nodes if x["Alive"] and x["Resources"].keys() & {_MARK, "CPU"})
        link.send({x["NodeID"]: x["NodeManagerAddress"] for x in alive})
        time.sleep(2 * _LOOK_SECONDS)


def _relay(link: Connection[Any, Any], node: str) -> None:
    """Sends back each answer as bytes, or as text why there is none."""
    placement = NodeAffinitySchedulingStrategy(node, soft=False)
    actor = _ACTOR.options(scheduling_strategy=placement, max_concurrency=2).remote()
    try:
        ray.get(actor.ping.remote(), timeout=_START_SECONDS)
        while True:
            answer = actor.answer.remote(link.recv_bytes())
            while not ray.wait([answer], timeout=1)[0]:
                if link.poll():
                    return
                ray.get(actor.ping.remote(), timeout=_SILENT_SECONDS)
            link.send(ray.get(answer))
    except ray.exceptions.GetTimeoutError:
        link.send("its node stopped answering")
    except ray.exceptions.RayError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        link.send(lines[-1 if "creation task" in lines[0] else 0])
    finally:
        ray.kill(actor)


if __name__ == "__main__":
    try:
        main(RayFolder.inherited(), **json.loads(sys.argv[1]))  # type: ignore[arg-type]
    except Exception as failure:
        print(" ".join(str(failure).split()) or repr(failure), file=sys.stderr, flush=True)
    # Ray's own way out would wait for the daemons that have died.
    os._exit(1)
