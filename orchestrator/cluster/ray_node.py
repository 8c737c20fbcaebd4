"""Starts this machine's Ray so that it talks to nobody but its cluster, and ends it."""

import fcntl
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from site import getuserbase

from benchyard.data_folder import try_lock
from benchyard.errors import Unavailable
from benchyard.orchestrator.cluster import folder as ray_folder
from benchyard.orchestrator.cluster.folder import RayFolder
from benchyard.orchestrator.cluster.joining import LOOPBACK, address_facing, stated_address
from benchyard.orchestrator.cluster.watchdog import end_ray
from benchyard.orchestrator.node import Offer
from benchyard.settings import TLS_FILES, Settings
from benchyard.workers.site import Site

_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    # On Linux too: where Ray is not told its address it takes loopback, and does not look up the
    # route to a public one. A node that is told still uses its own.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Loopback is no protection from the machine's other users.
    "RAY_AUTH_MODE": "token",
    # The autoscaler would serve its metrics with no token. It goes on without, if the port is bad.
    "AUTOSCALER_METRIC_PORT": "-1",
    # Under `uv run`, Ray would ship the working folder to its workers.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL": "minor",
    # Its last line of output is taken for the cause of a failure.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    # Workers rename themselves, which would erase the HOME that the watchdog knows them by.
    "SPT_NOENV": "1",
    # Ray would kill a runner before it could end its own descendants.
    "RAY_kill_child_processes_on_worker_exit": "false",
    # A runner holds a benchmark to its limit. Ray would kill the actor instead.
    "RAY_memory_monitor_refresh_ms": "0",
    # A node that was given up for dead finds that out soon after it is back, and starts afresh.
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "3000",
    "RAY_health_check_failure_threshold": "6",
    "RAY_raylet_liveness_self_check_interval_ms": "2000",
    # What Ray would keep of every call, actor and node, in memory and in its logs.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_maximum_gcs_destroyed_actor_cached_count": "1000",
    "RAY_event_stats": "false",
    "RAY_enable_metrics_collection": "false",
    "RAY_ROTATION_MAX_BYTES": str(4 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
}
_TLS_VARIABLES = ("RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT")
# A socket's path may have 107 bytes, and Ray adds some 70 to its folder's.
_LONGEST_TEMPORARY_PATH = 16
_PREFIX = "benchyard-"
_START_SECONDS = 60
_LEAVING_SECONDS = 3


@dataclass(frozen=True)
class Host:
    """This machine, as each start of Ray needs it."""

    offer: Offer
    site: Site
    address: str | None
    tls: Path | None

    @classmethod
    def here(cls, settings: Settings) -> Host:
        address = stated_address(settings)
        return cls(Offer.here(settings), Site.here(settings), address, settings.ray_tls)


class RayNode:
    """It returns at once, and Ray starts meanwhile. Without a `head` to join, it is one."""

    def __init__(self, host: Host, token: str, head: str | None, drives: bool) -> None:
        address = host.address or (address_facing(head) if head else LOOPBACK)
        self.is_on_loopback = ip_address(address).is_loopback
        self._deadline = time.monotonic() + _START_SECONDS
        self._started: dict[str, str] | None = None
        plan = json.dumps({"address": address, "head": head, "drives": drives})
        with ExitStack() as held:
            try:
                self.folder, lock = _new_folder(host, held)
                self._output = held.enter_context(tempfile.TemporaryFile())
                command = [*_module("watchdog"), str(self.folder.path), *_module("driver"), plan]
                self._watchdog = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=self._output,
                    stderr=self._output,
                    # Ray puts this folder on the path of its workers on every node.
                    cwd="/",
                    env=self._variables(host, token),
                    pass_fds=[lock],
                    # A signal to the service's process group is for the service to act on.
                    start_new_session=True,
                )
            except OSError as error:
                raise Unavailable(f"Ray cannot start: {error}") from None
            self._held = held.pop_all()

    def started(self) -> dict[str, str] | None:
        """The address of its `head` and its own `node`, once it is up. Raises if it failed."""
        if self._watchdog.poll() is not None:
            size = os.fstat(self._output.fileno()).st_size
            output = os.pread(self._output.fileno(), 2000, max(0, size - 2000))
            lines = output.decode(errors="replace").strip().splitlines() or ["it was killed"]
            raise Unavailable(f"Ray {'stopped' if self._started else 'cannot start'}: {lines[-1]}")
        with suppress(FileNotFoundError):
            self._started = self._started or json.loads(self.folder.started.read_text())
        if not self._started and time.monotonic() > self._deadline:
            raise Unavailable(f"Ray did not start in {_START_SECONDS} s")
        return self._started

    def hand_back(self) -> None:
        """Has the node's actors refuse further work, and waits for the dispatcher to end theirs."""
        deadline = time.monotonic() + _LEAVING_SECONDS
        with suppress(OSError), self.folder.busy.open("a") as busy:
            self.folder.leaving.touch()
            while not try_lock(busy, fcntl.LOCK_EX) and time.monotonic() < deadline:
                time.sleep(0.05)
            # For their last answers to leave.
            time.sleep(0.1)

    def close(self) -> None:
        with self._held:
            assert self._watchdog.stdin
            self._watchdog.stdin.close()
            if self._watchdog.wait():
                end_ray(self.folder)

    def _variables(self, host: Host, token: str) -> dict[str, str]:
        # Settings meant for some other Ray could point this one at the network.
        variables = {
            x: y for x, y in os.environ.items() if not x.startswith(("RAY_", "BENCHYARD_"))
        }
        variables |= _SETTINGS
        if host.tls:
            files = (str(host.tls / name) for name in TLS_FILES)
            variables |= dict(zip(_TLS_VARIABLES, files, strict=True), RAY_USE_TLS="1")
        return variables | {
            "RAY_AUTH_TOKEN": token,
            # Runners inherit this, and would measure at Ray's 15.
            "RAY_worker_niceness": str(os.getpriority(os.PRIO_PROCESS, 0)),
            "PYTHONUSERBASE": getuserbase(),
            ray_folder.VARIABLE: str(self.folder.path),
        }


def _module(name: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"{__package__}.{name}"]


def _new_folder(host: Host, held: ExitStack) -> tuple[RayFolder, int]:
    """With a descriptor that keeps it locked, which tells it from one that was abandoned."""
    parent = Path(tempfile.gettempdir())
    parent = parent if len(bytes(parent)) <= _LONGEST_TEMPORARY_PATH else Path("/tmp")
    for other in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as looking:
            if other.lstat().st_uid == os.geteuid() and RayFolder(other).node.exists():
                _lock(other, looking)
                shutil.rmtree(other)
    folder = RayFolder(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)))
    held.callback(shutil.rmtree, folder.path, ignore_errors=True)
    lock = _lock(folder.path, held)
    # Without this file in its HOME, Ray asks three cloud metadata addresses where it is.
    (folder.path / "ray_bootstrap_config.yaml").write_text("{}")
    folder.node.write_bytes(pickle.dumps((host.offer, host.site)))
    return folder, lock


def _lock(folder: Path, held: ExitStack) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return descriptor
