"""The Python versions that users' benchmarks may run under. As a script, lists the missing."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]


def find_python(version):
    """Return the path of an interpreter of `version`, or skip the test."""
    return locate_python(version) or pytest.skip(
        f"needs Python {version} (uv python install {version})"
    )


@functools.cache
def locate_python(version):
    """Return the path of an interpreter that uv or pyenv knows, or an empty string."""
    path = [os.environ["PATH"]]
    if shutil.which("pyenv"):
        root = subprocess.check_output(["pyenv", "root"], text=True).strip()
        # Before pyenv's shims, which fail for a version that is not selected.
        path[:0] = map(str, Path(root).glob(f"versions/{version}.*/bin"))
    process = subprocess.run(
        [sys.executable, "-m", "uv", "python", "find", "--system", "--no-project", version],
        env=os.environ | {"PATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
        check=False,
    )
    return process.stdout.strip()


if __name__ == "__main__":
    print(*(version for version in VERSIONS if not locate_python(version)))
