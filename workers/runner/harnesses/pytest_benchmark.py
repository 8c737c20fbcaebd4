"""A pytest-benchmark suite, through its own flags and a plug-in that picks one test."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from benchyard.formats import pytest_benchmark
from benchyard.formats.imported import Imported
from benchyard.messages import Round

if TYPE_CHECKING:
    from benchyard.workers.runner.commands import Command

_PLUGIN_FOLDER = Path(__file__).with_name("pytest_plugin")
_NO_TESTS_COLLECTED = 5


def list_cases(command: Command, pattern: str | None, scratch: Path) -> list[str]:
    flags = [
        "--collect-only",
        f"--benchyard-list={scratch}",
        *([f"-k={pattern}"] if pattern else []),
    ]
    _pytest(command, *flags)
    names: list[str] = json.loads(scratch.read_bytes())
    return names


def run_case(command: Command, request: Round, scratch: Path) -> Imported | None:
    _pytest(
        command,
        f"--benchyard-case={request.subject.name}",
        "--benchmark-enable",
        "--benchmark-only",
        "--benchmark-min-time=0.00025",
        f"--benchmark-max-time={0 if request.samples else max(request.seconds, 0.02):.6f}",
        f"--benchmark-min-rounds={request.samples or max(request.fewest_calls, 3)}",
        f"--benchmark-json={scratch}",
    )
    # It writes nothing for a test that skipped.
    content = scratch.read_bytes()
    return pytest_benchmark.read(content) if content else None


def _pytest(command: Command, *flags: str) -> None:
    path = [command.variables.get("PYTHONPATH"), str(_PLUGIN_FOLDER)]
    command.variables["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    plugins = ("-p", "benchyard_pytest", "-p", "no:cacheprovider")
    command.run(*plugins, "-q", *flags, stdout=None, fine=(0, _NO_TESTS_COLLECTED))
