"""Finds out which benchmarks a job's files and harnesses hold. The service never imports them."""

import os
import re
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.messages import Subject, Survey
from benchyard.workers.batch import Finding, Outcome, Question, Trial
from benchyard.workers.building import Builder
from benchyard.workers.runner_pool import Errand, RunnerPool, Seat
from benchyard.workers.sources.build import Workspace

_IMPORT = re.compile(rb"\b(from|import)\b[^\n]*\bbenchyard\b")


def survey(trial: Trial, builder: Builder, pool: RunnerPool) -> Generator[None, None, Outcome]:
    answers: list[list[Finding]] = [[] for _ in trial.recipe.surveys]
    by_seat = defaultdict[Seat, list[tuple[list[Finding], Subject, Errand]]](list)
    for question, findings in zip(trial.recipe.surveys, answers, strict=True):
        try:
            workspace = yield from builder.workspace(question.build)
            subjects = _subjects(question, workspace)
        except (BuildFailed, OSError) as failure:
            log = failure.log if isinstance(failure, BuildFailed) else ""
            findings.append(Finding(question.subject, [], "failed", str(failure), log))
            continue
        for subject in subjects:
            seat, measure = Seat.of(subject, workspace, 1), question.measure
            errand = Errand(
                seat, Survey(subject, question.params), measure, measure.timeout_seconds
            )
            by_seat[seat].append((findings, subject, errand))
    # The two revisions of a comparison import side by side.
    for turn in zip_longest(*by_seat.values()):
        asked = list(filter(None, turn))
        reports = yield from pool.run_together([errand for *_, errand in asked])
        for (findings, subject, _), x in zip(asked, reports, strict=True):
            findings.append(Finding(subject, x.found, x.status, x.error, x.log))
    for findings in answers:
        findings.sort(key=lambda x: x.subject.file or "")
    return Outcome(trial.position, "ok", findings=answers)


def _subjects(question: Question, workspace: Workspace) -> list[Subject]:
    """None for a file that this revision lacks."""
    if question.subject.file is None:
        return [question.subject]
    path = Path(workspace.project.root, question.subject.file)
    files = _benchmark_files(path) if path.is_dir() else [path] if path.is_file() else []
    return [
        replace(question.subject, file=os.path.relpath(x, workspace.project.root)) for x in files
    ]


def _benchmark_files(top: Path) -> Iterator[Path]:
    """Importing a script would run it, so only files that import Benchyard are imported."""
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(
            x
            for x in folders
            if not x.startswith(".") and not Path(folder, x, "pyvenv.cfg").exists()
        )
        for path in (Path(folder, name) for name in sorted(files)):
            if path.suffix == ".py" and path.is_file() and _IMPORT.search(path.read_bytes()):
                yield path
