"""What the compilers share: the on-disk cache, and the child process that fills it.

Every round is a new process. It loads cached machine code and imports no compiler.
"""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import pickle
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchyard.definition import skip
from benchyard.workers.runner.processes import describe_exit

# `-c` puts the working directory first, where it could shadow a module that a kernel uses.
_CHILD_PROGRAM = "import sys; del sys.path[0]; import pickle; pickle.load(sys.stdin.buffer)()"
_MAX_ERROR_CHARACTERS = 4000


class CompileError(RuntimeError):
    pass


@dataclass(frozen=True)
class KernelReference:
    """A Numba or Triton kernel by name, so that a cache hit needs no import of its module."""

    compiler: Literal["numba", "triton"]
    module: str
    """All `.py` files in its package are part of the cache key."""
    function: str

    def compute_digest(self, *specialization: object) -> str:
        """Return a cache key that also covers the `repr` of each `specialization` value."""
        sources = _hash_package(self.module.rpartition(".")[0]), _hash_backend(self.compiler)
        return compute_digest(self, sources, identify_package(self.compiler), specialization)


def compute_digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


@functools.cache
def identify_package(name: str) -> str:
    """Return a string that changes with the installed version of `name`, without importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        skip(f"{name} is not installed for {sys.executable}; pip install {name}")
    # `importlib.metadata` would add 30 ms of imports to each interpreter.
    records = Path(spec.origin).parents[1].glob(f"{name}-*-info")
    return " ".join(sorted(record.name for record in records)) or _hash_package(name)


@functools.cache
def _hash_package(name: str) -> str:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return _hash_files(Path(spec.origin).parent.glob("*.py"))


@functools.cache
def _hash_backend(compiler: str) -> str:
    directory = Path(__file__).parent
    return _hash_files([*directory.glob(f"{compiler}_*.py"), *directory.glob(f"{compiler}_*/*.py")])


def _hash_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def run_compiler(task: Callable[[], object], environment: Mapping[str, str]) -> None:
    """Call the picklable `task` in a new interpreter with `environment` and our `sys.path`.

    LLVM aborts the process on some inputs, and compilers read their settings once, on import.
    """
    # The standard library first, since a benchmark's file may be named like one of its modules.
    library = sysconfig.get_path("stdlib")
    path = sorted(sys.path, key=lambda entry: entry not in (library, f"{library}/lib-dynload"))
    process = subprocess.run(
        [sys.executable, "-c", _CHILD_PROGRAM],
        input=pickle.dumps(task),
        env={**environment, "PYTHONPATH": os.pathsep.join(path), "PYTHONSAFEPATH": ""},
        capture_output=True,
        check=False,
    )
    if process.returncode:
        output = process.stderr.decode(errors="replace").strip()[-_MAX_ERROR_CHARACTERS:]
        raise CompileError(f"the compiler {describe_exit(process.returncode)}:\n{output}")


def build_once(path: Path, build: Callable[[str], object]) -> None:
    if not path.exists():
        rebuild(path, build)


def rebuild(path: Path, build: Callable[[str], object]) -> None:
    """Call `build` with a temporary path, and then rename that file to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A compile that is killed must not leave half an object under the final name.
    partial = path.with_suffix(f".{os.getpid()}.partial")
    build(str(partial))
    partial.replace(path)
