"""Benchyard as a user has it: the installed command, on a data folder of its own."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from benchyard import Client
from tests.processes import PLUGIN, ROOT, eventually, new_tag, tagged

COMMAND = str(Path(sys.executable).with_name("benchyard"))
QUICK = ("--measure", "rounds=1", "--measure", "samples=1")


@contextmanager
def start_fork_server():
    """Yields the path of an executable named `benchyard` that runs each command in a fork."""
    script = str(ROOT / "tests/fork_server.py")
    # The path of a Unix socket is limited to 107 bytes.
    with tempfile.TemporaryDirectory(prefix="fork-server-", dir="/tmp") as directory:
        socket_path, executable = f"{directory}/socket", Path(directory, "benchyard")
        client = shlex.join([sys.executable, "-IS", script, "run", socket_path, COMMAND])
        executable.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        executable.chmod(0o755)
        with socket.create_server(socket_path, family=socket.AF_UNIX) as listener:
            server = subprocess.Popen(
                [sys.executable, "-P", script, "serve", str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                process_group=0,
            )
        with server:
            yield str(executable)


class Machine:
    def __init__(self, folder, compile_cache, forked_command=None):
        """`run` and `json` use `forked_command`, from `start_fork_server`, if it is given."""
        self.folder, self.data, self.command = folder, folder / "data", COMMAND
        self.forked_command = forked_command
        self.data.mkdir()
        self.cwd, self._started = folder, []
        (self.data / "cache").symlink_to(compile_cache)
        self.variables = (
            os.environ | new_tag() | {"BENCHYARD_DATA": str(self.data), "PYTHONPATH": PLUGIN}
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # In an orderly way first, so that a service takes its temporary folder with it.
        for process in self._started:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def processes(self):
        return tagged(self.variables)

    def add_command_to_path(self):
        """For shell scripts that call `benchyard`. `python` becomes the tests' interpreter."""
        directories = (str(Path(x).parent) for x in (self.forked_command, self.command) if x)
        self.variables["PATH"] = os.pathsep.join([*directories, self.variables["PATH"]])

    def start(self, *arguments, command=None, **options):
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "cwd": self.cwd,
        } | options
        argv = [command or self.command, *map(str, arguments)]
        process = subprocess.Popen(argv, env=self.variables, text=True, process_group=0, **options)
        self._started.append(process)
        return process

    def run(self, *arguments, forked=True, **options):
        """With `forked=False` it gets a new interpreter, with its own imports and hash seed."""
        # The fork server has this checkout's code, not that of another installation.
        command = self.forked_command if forked and self.command == COMMAND else None
        process = self.start(*arguments, command=command, **options)
        stdout, stderr = process.communicate(timeout=400)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, status=0, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)

    def serve(self, *arguments, ready=True):
        return Service(self, arguments, ready)


class Service:
    def __init__(self, machine, arguments, ready):
        self.log = machine.folder / "service.log"
        with self.log.open("w") as log:
            self.process = machine.start("serve", "--port", 0, *arguments, stdout=log, stderr=log)
        self.url = eventually(lambda: self._said(r"is at (\S+),"))[1]
        self.token = (
            machine.variables.get("BENCHYARD_TOKEN") or (machine.data / "token").read_text().strip()
        )
        self.client = Client(self.url, self.token)
        if ready:
            eventually(lambda: self._said("Ready"), 120)
            assert httpx2.get(f"{self.url}/readyz", trust_env=False).status_code == 200

    def _said(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(pattern, self.log.read_text())

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()
