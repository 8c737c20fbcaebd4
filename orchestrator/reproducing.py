"""The command that runs one result's case again."""

import glob
import json
import shlex
from typing import Any

from benchyard.models import JobRequest, Result
from benchyard.orchestrator.masking import masked
from benchyard.workers.batch import Recipe

_SETTINGS = ("project", "env", "source", "python", "assets")


def reproduce(result: Result, request: JobRequest, recipe: Recipe) -> str:
    """People paste it into tickets, so what looks like a secret is left for them to fill in."""
    job = request.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    # What failed before it had cases can only be tried again as a whole.
    if recipe.subject.name:
        job = _narrowed(job, recipe) | {"benchmarks": [entry_for(result, request, recipe)]}
    words = ["benchyard", "run", json.dumps(masked(job))]
    built = request.has_files and not (
        request.python or request.source.folder or recipe.subject.entry
    )
    return shlex.join([*words, "--isolated"] if built else words)


def settings_for(request: JobRequest) -> dict[str, Any]:
    """What a job says about building and running, and not about what to run."""
    return request.model_dump(mode="json", include=set(_SETTINGS), exclude_unset=True)


def _narrowed(job: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """The job's settings for this side alone, with its revision as it was resolved."""
    kept = _SETTINGS[:2] if recipe.subject.entry else _SETTINGS
    narrowed = {key: job[key] for key in kept if key in job}
    build = recipe.build
    if build and build.python:
        narrowed["python"] = build.python
    if build and build.folder:
        narrowed["source"] = {"folder": build.folder}
    elif build and build.commit:
        narrowed["source"]["revision"] = build.commit
    elif build and build.snapshot and recipe.revision_side == "base":
        narrowed["source"]["revision"] = job["baseline"]
    return narrowed


def entry_for(
    result: Result, request: JobRequest, recipe: Recipe, same_class: bool = False
) -> dict[str, Any]:
    """Of a job's `benchmarks`, for this case alone."""
    device = result.device
    selector: Any = device.label != "cpu" and device.label
    if same_class and device.name:
        selector = {"kind": device.kind, "engine": device.engine, "model": glob.escape(device.name)}
    subject = recipe.subject
    # A default that the job stated may have overridden the benchmark's own setting.
    stated = {key for entry in request.benchmarks for key in request.measure_for(entry)}
    unusual = recipe.measure.model_dump(exclude_defaults=True).keys()
    entry = {
        "case" if subject.format else "name": subject.name,
        "file": subject.file,
        "command": subject.command,
        "format": subject.format,
        "filter": subject.filter,
        "env": dict(subject.env),
        "params": result.params,
        "implementations": result.implementation != "default" and result.implementation,
        "devices": selector,
        "threads": (result.threads != 1 or same_class) and result.threads,
        "measure": recipe.measure.model_dump(include=stated | unusual),
    }
    return {key: value for key, value in entry.items() if value}
