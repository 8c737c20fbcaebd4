"""What the benchmarks share: a service, a scratch repository, and a neighbour that makes noise."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2
import psutil

COMMAND = str(Path(sys.executable).with_name("benchyard"))
TOKEN = "benchmark"
NEIGHBOUR = """
import os, random, time
memory, cores = bytearray(64 * 2**20), list(os.sched_getaffinity(0))
while os.getppid() != 1:
    os.sched_setaffinity(0, {random.choice(cores)})
    until = time.monotonic() + random.uniform(0.02, 0.4)
    while time.monotonic() < until:
        bytes(memory)
    time.sleep(random.uniform(0.02, 0.4))
"""
"""Busy half of the time, in bursts, on any core, copying more memory than the caches hold."""


class Service(NamedTuple):
    url: str
    process: psutil.Process
    answered_seconds: float
    ready_seconds: float


@contextmanager
def serving(folder: Path | str, **settings: str) -> Iterator[Service]:
    """`benchyard serve` on a free port, once it is ready."""
    variables = os.environ | {"BENCHYARD_DATA": str(folder), "BENCHYARD_TOKEN": TOKEN} | settings
    command, http = [COMMAND, "serve", "--port", "0"], httpx2.Client(trust_env=False, timeout=60)
    started = time.perf_counter()
    with http, subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as child:
        try:
            url = re.search(r"is at (\S+),", child.stdout.readline())[1]
            http.get(f"{url}/healthz").raise_for_status()
            answered = time.perf_counter() - started
            assert child.stdout.readline().startswith("Ready")
            yield Service(url, psutil.Process(child.pid), answered, time.perf_counter() - started)
        finally:
            child.terminate()


@contextmanager
def neighbour(noisy: bool) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR if noisy else ""]) as process:
        try:
            yield
        finally:
            process.kill()


class Scratch:
    """A repository that has the workloads, with a data folder beside it."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self._temporary.name, "project")
        self.folder.mkdir()
        self.variables = os.environ | {"BENCHYARD_DATA": f"{self._temporary.name}/data"}
        shutil.copy(Path(__file__).with_name("workloads.py"), self.folder)
        self.run("git", "init")

    def run(self, *command: object, tolerant: bool = False) -> tuple[str, float]:
        """Its output, and the seconds for the whole process."""
        started = time.perf_counter()
        options = {"cwd": self.folder, "env": self.variables, "capture_output": True, "text": True}
        done = subprocess.run(list(map(str, command)), check=False, **options)
        if done.returncode in (2, 3) and not tolerant:
            sys.exit(done.stdout + done.stderr)
        return done.stdout, time.perf_counter() - started

    def benchyard(self, *arguments: str) -> tuple[dict, float]:
        output, seconds = self.run(COMMAND, *arguments, "--json")
        return json.loads(output), seconds

    def commit(self, tag: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.run("git", "add", "*.py", *files)
        author = ("-c", "user.name=Benchyard", "-c", "user.email=benchyard@localhost")
        self.run("git", *author, "commit", "--allow-empty", "--message", tag)
        self.run("git", "tag", tag)
