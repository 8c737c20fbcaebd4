"""Builds the virtual environment on first use. Later runs reuse it until its lock file changes."""

import fcntl
import functools
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interpreters import locate_python
from tests.processes import PERSISTENT_CACHE

LOCK_FILE = Path(__file__).with_name("requirements.lock")
VERSIONS_WITH_WHEELS = ["3.13", "3.12", "3.11", "3.10"]


@functools.cache
def build_environment():
    """Return the path of the environment's interpreter."""
    directory = PERSISTENT_CACHE / "halide-environment"
    python, stamp = directory / "bin/python", directory / LOCK_FILE.name
    PERSISTENT_CACHE.mkdir(exist_ok=True)
    with directory.with_suffix(".lock").open("w") as mutex:
        fcntl.flock(mutex, fcntl.LOCK_EX)
        if not (python.exists() and stamp.exists() and stamp.read_text() == LOCK_FILE.read_text()):
            run_uv("venv", "--clear", "--no-project", "--python", choose_base_python(), directory)
            run_uv("pip", "sync", "--python", python, LOCK_FILE)
            stamp.write_text(LOCK_FILE.read_text())
    return str(python)


def choose_base_python():
    """Return the path of an installed interpreter, or else a version for uv to download."""
    installed = filter(None, map(locate_python, VERSIONS_WITH_WHEELS))
    return next(installed, VERSIONS_WITH_WHEELS[0])


def run_uv(*arguments):
    # Outside the checkout, so that uv reads neither its pyproject.toml nor its .python-version.
    command = [sys.executable, "-m", "uv", "--directory=/", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        pytest.fail(f"cannot build the Halide environment:\n{process.stderr}", pytrace=False)
