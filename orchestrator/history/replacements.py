"""Cases that Benchyard itself has replaced, while the routine's job stayed the same.

A release can change a built-in's default implementation, or the simulator behind a device
selector. That starts a new series, but nothing is missing.
"""

import functools
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from benchyard.errors import InvalidInput
from benchyard.models import JobRequest
from benchyard.orchestrator import catalogue
from benchyard.orchestrator.cases import Cases
from benchyard.orchestrator.history.absences import Subject, Visit, sort_visits
from benchyard.workers.kernels.implementations import get_default_implementation

# The emulated GPU's class names its emulator, and `dsp` prefers `hexagon` once a node has it.
_ENGINE_REPLACEMENTS = {("emulated", "emulated"), ("model", "hexagon")}


@dataclass(frozen=True)
class SubjectDetails:
    benchmark: str
    params: str
    """As `encode_params` returns them."""
    implementation: str
    threads: int
    class_id: int
    kind: str
    engine: str | None


def encode_params(params: Mapping[str, object]) -> str:
    return repr(sorted(params.items()))


def apply_replacements(
    visits: Sequence[Visit],
    read_details: Callable[[Collection[Subject]], Mapping[Subject, SubjectDetails]],
    read_request: Callable[[int], JobRequest],
) -> list[Visit]:
    """Return `visits` with each replaced subject renamed to its replacement.

    The replacement is thus expected from its first job on, and alerts if it goes missing.
    """
    ordered = sort_visits(visits)
    last_index = {x: index for index, visit in enumerate(ordered) for x in visit.results}
    first_index = {x: index for index, visit in [*enumerate(ordered)][::-1] for x in visit.results}
    removed = [x for x, index in last_index.items() if index < len(ordered) - 1]
    added = [x for x, index in first_index.items() if index > 0]
    if not (removed and added):
        return ordered

    details = read_details({*removed, *added})
    candidates = defaultdict[tuple[str, str, int], list[Subject]](list)
    for subject in sorted(added, key=first_index.__getitem__):
        candidates[_get_workload(details[subject])].append(subject)

    @functools.cache
    def get_named_cases(index: int, benchmark: str) -> set[tuple[str, str, str, str | None]]:
        return _expand_named_cases(read_request(ordered[index].latest.job), benchmark)

    def is_replaced_by(subject: Subject, candidate: Subject) -> bool:
        old, new, index = details[subject], details[candidate], last_index[subject]
        is_same_device = (
            old.class_id == new.class_id or (old.engine, new.engine) in _ENGINE_REPLACEMENTS
        )
        if first_index[candidate] <= index or not is_same_device:
            return False
        return old.implementation == new.implementation or (
            old.benchmark in catalogue.built_in_names()
            and new.implementation == get_default_implementation(new.kind, new.engine)
            and get_named_cases(index, old.benchmark).isdisjoint(
                (old.implementation, old.params, old.kind, x) for x in (old.engine, None)
            )
        )

    replacements: dict[Subject, Subject] = {}
    # Latest first, so that a replacement that was itself replaced is already in the mapping.
    for subject in sorted(removed, key=last_index.__getitem__, reverse=True):
        unused = candidates[_get_workload(details[subject])]
        if match := next((x for x in unused if is_replaced_by(subject, x)), None):
            unused.remove(match)
            replacements[subject] = replacements.get(match, match)
    return [
        replace(visit, results={replacements.get(x, x): y for x, y in visit.results.items()})
        for visit in ordered
    ]


def _get_workload(details: SubjectDetails) -> tuple[str, str, int]:
    return details.benchmark, details.params, details.threads


def _expand_named_cases(
    request: JobRequest, benchmark: str
) -> set[tuple[str, str, str, str | None]]:
    """Return (implementation, params, kind, engine) wherever `request` names an implementation."""
    named = set[tuple[str, str, str, str | None]]()
    for entry in request.benchmarks:
        if entry.is_installed and entry.name == benchmark and entry.implementations:
            cases = Cases(entry, request.override_params, catalogue.listing(benchmark), "")
            # A stored job may have parameters that this release refuses.
            with suppress(InvalidInput):
                named.update(
                    (implementation, encode_params(params), selector.kind, selector.engine)
                    for params in cases.expand(memory_bytes=sys.maxsize)
                    for implementation in entry.implementations
                    for selector in entry.devices or request.devices
                )
    return named
