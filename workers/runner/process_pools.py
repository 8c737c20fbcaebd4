"""Support for the child processes that a benchmark starts through `multiprocessing`."""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


def _get_variable_name(module_name: str) -> str:
    """In hexadecimal, since a module is named after its file, which may contain `=`."""
    return f"BENCHYARD_MODULE_{os.fsencode(module_name).hex()}"


def export_module_file(name: str, file: str) -> None:
    """Make child processes import the module `name` from `file`, whatever `sys.path` holds."""
    os.environ[_get_variable_name(name)] = file


class _ExportedModuleFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file = os.environ.get(_get_variable_name(name))
        return importlib.util.spec_from_file_location(name, file) if file else None


def install_module_finder() -> None:
    """In a child process, apply the runner's calls to `export_module_file`."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _ExportedModuleFinder)


def release_pool_resources() -> None:
    """Unlink the named semaphores and the temporary directory of `multiprocessing`.

    A round skips exit handlers and its resource tracker is killed, so each round would leak them.
    """
    if util := sys.modules.get("multiprocessing.util"):
        util._run_finalizers()
