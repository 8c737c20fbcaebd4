"""Importing users' files, with their own project and their neighbours in reach."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import pkgutil
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

from benchyard.definition import Benchmark
from benchyard.errors import Refused
from benchyard.messages import Project, Subject
from benchyard.workers.runner.process_pools import export_module_file

_RUNNER_MODULES = ("benchyard", "__main__", "__mp_main__")

named = functools.cache(pkgutil.resolve_name)
"""What `module:name` stands for. A forked child finds it here, without the import machinery."""


class Loader:
    def __init__(self, project: Project) -> None:
        self._project, self._root = project, Path(project.root)
        self.python_path = project.python_path
        self._files: dict[str, dict[str, Benchmark]] = {}

    def benchmark(self, subject: Subject) -> Benchmark:
        assert subject.file
        found = self._benchmarks_in(subject.file)
        if subject.name not in found:
            raise Refused(f"{subject.file} no longer defines {subject.name}")
        return found[subject.name]

    def survey(self, file: str) -> list[dict[str, Any]]:
        from benchyard.workers.runner.describing import describe

        return [describe(benchmark) for benchmark in self._benchmarks_in(file).values()]

    def check_imports(self) -> None:
        """Refuse to time other code than the result will name."""
        project = self._project
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if not isinstance(file, str) or name.partition(".")[0] in _RUNNER_MODULES:
                continue
            is_library = "-packages/" in file or file.startswith(f"{sys.base_prefix}/lib/python")
            file = file if is_library else os.path.realpath(file)
            if file.startswith(f"{project.root}/"):
                since = project.unchanged_since
                if since and not is_library and since < Path(file).stat().st_mtime <= time.time():
                    raise Refused(f"{file} changed while the job ran")
            elif project.origin and not is_library and file.startswith(f"{project.origin}/"):
                raise Refused(
                    f"{name} was imported from {file}, and not from the revision being measured"
                )

    def _benchmarks_in(self, file: str) -> dict[str, Benchmark]:
        if file not in self._files:
            module = self._import(self._root / file)
            self.check_imports()
            found: dict[str, Benchmark] = {}
            for value in vars(module).values():
                # One that a neighbour defines belongs to the neighbour's file.
                if isinstance(value, Benchmark) and value.function.__module__ == module.__name__:  # noqa: SIM102
                    if found.setdefault(value.name, value) is not value:
                        raise Refused(f"{file} has two benchmarks named {value.name}")
            self._files[file] = found
        return self._files[file]

    def _import(self, path: Path) -> ModuleType:
        top = path.parent
        while (top / "__init__.py").exists() and top != self._root:
            top = top.parent
        if self._project.installed:
            # The installed copy has the compiled parts, which the sources beside us lack.
            sys.path += [str(top), self._project.root]
        else:
            # Index 0 stays `import_path`, so that child processes import the same `benchyard`.
            sys.path[1:1] = [str(top), *self._project.python_path]
        sys.path[:] = dict.fromkeys(sys.path)
        # In a child process, these files would shadow libraries that we have already imported.
        for sibling in top.glob("*.py"):
            if imported_file := getattr(sys.modules.get(sibling.stem), "__file__", None):
                export_module_file(sibling.stem, imported_file)
        package = ".".join(path.parent.relative_to(top).parts)
        stem = path.stem.replace(".", "_")
        name = f"{package}.{stem}" if package else stem
        if package:
            importlib.import_module(package)
        if (loaded := sys.modules.get(name)) and getattr(loaded, "__file__", None) == str(path):
            return loaded
        # A file may be named like the library that it measures.
        known = None if package else name in sys.modules or importlib.util.find_spec(name)
        if known and getattr(known, "origin", None) != str(path):
            name = f"{name}_benchmarks"
        export_module_file(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
