"""A virtual environment, built by uv from a project's own files."""

import os
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

import uv

from benchyard.errors import BuildFailed
from benchyard.messages import Execute
from benchyard.workers.accounts import Account
from benchyard.workers.sources.build import Steps

REQUIREMENT_FILES = (
    *("requirements.txt", "requirements-dev.txt", "requirements-bench.txt"),
    *("benchmarks/requirements.txt", "bench/requirements.txt"),
)
# Dependency groups and extras that benchmarks are likely to need.
_FOR_BENCHMARKS = ("bench", "benchmark", "benchmarks", "dev", "test", "tests")
# The runner brings Benchyard, and a package of that name on an index is not ours.
# Not UV_EXCLUDE, which uv splits at spaces.
_INSTALL = ("pip", "install", "--excludes", str(Path(__file__).with_name("excluded.txt")))


def import_name(root: Path, account: Account) -> str | None:
    name = read_pyproject(root, account).get("project", {}).get("name")
    return re.sub("[-.]", "_", name.lower()) if isinstance(name, str) else None


def is_package(root: Path, pyproject: dict[str, Any]) -> bool:
    return "build-system" in pyproject or (root / "setup.py").is_file()


class PythonEnvironment:
    def __init__(
        self, root: Path, folder: Path, variables: dict[str, str], uv_cache: Path, account: Account
    ) -> None:
        self._root, self._pyproject = root, read_pyproject(root, account)
        self._files = [name for name in REQUIREMENT_FILES if (root / name).is_file()]
        self.is_package = is_package(root, self._pyproject)
        self._lists_needs = not {"project", "dependency-groups"}.isdisjoint(self._pyproject)
        self.is_declared = bool(self._files or self.is_package or self._lists_needs)
        self._folder, self.python = folder, str(folder / "bin/python")
        self._variables = variables | {
            "UV_CACHE_DIR": str(uv_cache),
            "UV_PROJECT_ENVIRONMENT": str(folder),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_COMPILE_BYTECODE": "1",
            "VIRTUAL_ENV": str(folder),
        }

    def install_dependencies(self) -> Steps:
        # The worker's interpreter, unless the project asks for another.
        preferring = os.pathsep.join(
            [str(Path(sys.executable).resolve().parent), self._variables.get("PATH", "")]
        )
        yield self._uv("venv", "--python-preference=system", str(self._folder), PATH=preferring)
        project = self._pyproject.get("project", {})
        extras = [
            f"--extra={x}" for x in _FOR_BENCHMARKS if x in project.get("optional-dependencies", ())
        ]
        groups = [
            f"--group={x}"
            for x in _FOR_BENCHMARKS
            if x in self._pyproject.get("dependency-groups", ())
        ]
        if (self._root / "uv.lock").is_file():
            leave_out = ("--no-install-project", "--no-install-package=benchyard")
            yield self._uv(
                "sync", "--frozen", f"--python={self.python}", *leave_out, *extras, *groups
            )
        elif wanted := [
            *(f"--requirements={name}" for name in self._files),
            *(["--requirements=pyproject.toml", *extras] if project else []),
            *groups,
        ]:
            yield self._uv(*_INSTALL, *wanted)

    def install_project(self) -> Steps:
        """Not editable, for which some build systems need their tools again at each import."""
        if self.is_package:
            yield self._uv(*_INSTALL, ".")

    def _uv(self, *arguments: str, **variables: str) -> Execute:
        return Execute([uv.find_uv_bin(), *arguments], str(self._root), self._variables | variables)


def read_pyproject(root: Path, account: Account) -> dict[str, Any]:
    if not (file := root / "pyproject.toml").is_file():
        return {}
    try:
        return tomllib.loads(account.read(file).decode("utf-8-sig"))
    except ValueError as error:
        raise BuildFailed(f"pyproject.toml: {error}") from None
