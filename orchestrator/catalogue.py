"""The installed benchmarks: the built-in ones, and any that a plug-in package adds."""

import functools
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points

from benchyard.definition import Benchmark
from benchyard.messages import Subject
from benchyard.models import BenchmarkInfo
from benchyard.workers.kernels.declaration import BuiltIn
from benchyard.workers.runner.describing import describe


@dataclass(frozen=True)
class Listing:
    subject: Subject
    info: BenchmarkInfo
    benchmark: Benchmark | None = None
    """Only an installed one is imported here."""

    @property
    def built_in(self) -> BuiltIn | None:
        return self.benchmark if isinstance(self.benchmark, BuiltIn) else None


@functools.cache
def _entry_points() -> dict[str, EntryPoint]:
    return {each.name: each for each in entry_points(group="benchyard.benchmarks")}


def names() -> list[str]:
    return sorted(_entry_points())


def built_in_names() -> list[str]:
    return [name for name, each in _entry_points().items() if each.module.startswith("benchyard.")]


@functools.cache
def listing(name: str) -> Listing:
    entry = _entry_points()[name]
    benchmark = entry.load()
    info = BenchmarkInfo.model_validate(describe(benchmark) | {"name": name})
    return Listing(Subject(name, entry.value), info, benchmark)
