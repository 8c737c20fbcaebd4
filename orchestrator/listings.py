"""The benchmarks that an entry of a job stands for, in one revision."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from benchyard.errors import InvalidInput
from benchyard.messages import Subject
from benchyard.models import BenchmarkEntry, BenchmarkInfo, JobRequest, Measure, Parameter
from benchyard.models.input import invalid_input
from benchyard.orchestrator import catalogue
from benchyard.orchestrator.catalogue import Listing
from benchyard.orchestrator.plan import Checkout, Ending
from benchyard.spelling import unknown
from benchyard.workers.batch import Finding, Question
from benchyard.workers.sources.build import Build


@dataclass
class Listed:
    listings: list[Listing] = field(default_factory=list)
    endings: list[tuple[str, Ending]] = field(default_factory=list)
    """Files that could not be read, each with what to call it."""
    passed_over: list[str] = field(default_factory=list)
    """The names that the entry did not pick."""


def needs_survey(entry: BenchmarkEntry) -> bool:
    return bool(entry.file or entry.format)


def uses_chosen_interpreter(entry: BenchmarkEntry, request: JobRequest) -> bool:
    """Whether `entry` is a built-in that runs in the job's `python`.

    A plug-in's benchmark does not: its package is installed for the node's own interpreter.
    """
    return bool(request.python and entry.is_installed and entry.name in catalogue.built_in_names())


def build_for(
    entry: BenchmarkEntry, request: JobRequest, checkout: Checkout, place: str
) -> Build | None:
    if entry.is_installed:
        python = request.python if uses_chosen_interpreter(entry, request) else None
        return Build(python=python, env=request.env) if python or request.env else None
    if entry.file and not request.has_files:
        if not entry.file.startswith("/"):
            raise InvalidInput((f"{place}.file", "needs a `source`, or must be an absolute path"))
        return checkout.build.model_copy(update={"folder": str(PurePosixPath(entry.file).parent)})
    if entry.file and (entry.file.startswith("/") or ".." in PurePosixPath(entry.file).parts):
        raise InvalidInput((f"{place}.file", "must be inside the source, and relative to its root"))
    return checkout.build


def question_for(entry: BenchmarkEntry, request: JobRequest, build: Build) -> Question:
    """A harness is asked for its cases with the first value of each parameter."""
    first = {name: axis[0] for name, axis in entry.params.items()} | (entry.cases or [{}])[0]
    measure = Measure(**request.measure_for(entry))
    return Question(subject=_subject(entry), build=build, params=first, measure=measure)


def list_entry(entry: BenchmarkEntry, findings: Sequence[Finding], place: str) -> Listed:
    name = entry.name or ""
    if entry.is_installed:
        if name not in catalogue.names():
            raise InvalidInput((f"{place}.name", unknown("benchmark", name, catalogue.names())))
        return Listed([catalogue.listing(name)])
    if not needs_survey(entry):
        return Listed([Listing(_subject(entry), BenchmarkInfo(name=name, **_of_command(entry)))])
    listed = Listed()
    for finding in findings:
        _add_finding(listed, finding, entry)
    return listed


def _add_finding(listed: Listed, finding: Finding, entry: BenchmarkEntry) -> None:
    label = finding.subject.file or entry.label
    if finding.status != "ok":
        ending = Ending(
            finding.status, finding.error or "", finding.log, finding.status == "skipped"
        )
        listed.endings.append((label, ending))
    counts = Counter(each["name"] for each in finding.found)
    for name, fields in {each["name"]: each for each in finding.found}.items():
        if entry.picked and name != entry.picked:
            listed.passed_over.append(name)
        elif counts[name] > 1:
            listed.endings.append(
                (name, Ending("failed", f"{label} has {counts[name]} cases of this name"))
            )
        else:
            try:
                info = BenchmarkInfo.model_validate(
                    fields | (_of_command(entry) if entry.command else {})
                )
                listed.listings.append(Listing(replace(finding.subject, name=name), info))
            except ValidationError as error:
                listed.endings.append(
                    (label, Ending("failed", f"{name}: {invalid_input(error.errors())}"))
                )


def _subject(entry: BenchmarkEntry) -> Subject:
    # Only the entry itself can say that a program uses a GPU. None can use the simulated DSP.
    kinds: list[str] = sorted({"cpu", *(x.kind for x in entry.devices or ())} - {"dsp"})
    return Subject(
        entry.name or "",
        None,
        entry.file,
        entry.command,
        entry.format,
        entry.filter,
        entry.env,
        kinds,
    )


def _of_command(entry: BenchmarkEntry) -> dict[str, Any]:
    """A program's parameters are those that the job gives it."""
    names = itertools.chain(entry.params, *(entry.cases or ()))
    return {"params": {name: Parameter(type="any", required=True) for name in names}}
