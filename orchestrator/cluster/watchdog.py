"""The parent of a node's Ray. When its input closes or Ray fails, it ends Ray and its folder.

After `kill -9` of the service, some of Ray's processes would otherwise live on for a minute.
"""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchyard.orchestrator.cluster.folder import RayFolder
from benchyard.workers.runner import processes

_LOOK_SECONDS = 0.5
_TRIM_SECONDS = 30
_LOG_FILES = 200
_LOG_BYTES = 64 * 2**20
_RUNNERS_SECONDS = 3


def watch(folder: RayFolder, command: list[str]) -> None:
    processes.adopt_orphans()
    ray = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | _mark(folder))
    # A supervisor may signal every process of the service at once.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    trimmed = time.monotonic()
    try:
        while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0] and ray.pid not in _reap():
            if time.monotonic() > trimmed + _TRIM_SECONDS:
                trimmed = time.monotonic()
                trim_logs(folder.logs)
    finally:
        end_ray(folder)
    # Each runner ends its own descendants and itself, now that its actor is gone.
    deadline = time.monotonic() + _RUNNERS_SECONDS
    while processes.children(os.getpid()) and time.monotonic() < deadline:
        _reap()
        time.sleep(0.01)


def end_ray(folder: RayFolder) -> None:
    def marked() -> list[psutil.Process]:
        mark, found = _mark(folder).items(), psutil.process_iter(["environ"])
        return [each for each in found if mark <= (each.info["environ"] or {}).items()]

    while doomed := marked():
        for process in doomed:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    shutil.rmtree(folder.path, ignore_errors=True)


def trim_logs(logs: Path) -> None:
    """Ray rotates the logs of its daemons, but keeps those of every actor that there ever was."""
    with contextlib.suppress(OSError):
        files = [(path, path.stat()) for path in logs.rglob("*") if path.is_file()]
        total = 0
        for number, (path, facts) in enumerate(sorted(files, key=lambda x: -x[1].st_mtime)):
            total += facts.st_size
            if number >= _LOG_FILES or total > _LOG_BYTES:
                # A process that has it open would keep its space.
                os.truncate(path, 0)
                if "worker" in path.name:
                    path.unlink()


def _mark(folder: RayFolder) -> dict[str, str]:
    """Each of Ray's processes has our folder, whose name is random, as its HOME."""
    return {"HOME": str(folder.path)}


def _reap() -> list[int]:
    ended = []
    with contextlib.suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            ended.append(pid)
    return ended


if __name__ == "__main__":
    watch(RayFolder(Path(sys.argv[1])), sys.argv[2:])
