"""From the command line's targets and options to a job. Options win over a job file."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from benchyard.cli.job_file import SUFFIXES, read_job_file
from benchyard.cli.options import JobOptions, given
from benchyard.errors import BenchyardError, InvalidInput
from benchyard.models import BenchmarkEntry, JobRequest, Measure
from benchyard.models.documents import parse_json
from benchyard.models.input import listed
from benchyard.models.typed import read_value, split_values


@dataclass
class Draft:
    """A job that may still lack its source."""

    document: dict[str, Any]
    entries: list[BenchmarkEntry]
    job_file: Path | None

    def finished(self) -> JobRequest:
        try:
            return JobRequest.read(self.document | {"benchmarks": self.entries})
        except InvalidInput as error:
            raise _in(self.job_file, error) from None


def draft_request(targets: Sequence[str], options: JobOptions) -> Draft:
    draft = _from_targets(targets)
    document = draft.document
    document |= given(
        project=options.project, priority=options.priority, python=_program(options.python)
    )
    axes: dict[str, list[Any]] = {}
    for name, values in assignments_of("--param", options.param):
        axes.setdefault(name, []).extend(map(read_value, split_values([values])))
    merged: dict[str, dict[str, Any]] = {
        "override_params": axes,
        "env": dict(assignments_of("--env", options.env)),
        "source": {"setup": options.setup} if options.setup else {},
    }
    for key, extra in merged.items():
        if extra and isinstance(document.get(key, {}), dict):
            document[key] = document.get(key, {}) | extra

    settings = {key: read_value(text) for key, text in assignments_of("--measure", options.measure)}
    Measure.read(settings, "--measure")
    for_each = {
        "threads": [read_value(text) for text in split_values(options.threads)],
        "implementations": split_values(options.implementation),
    }
    for position, entry in enumerate(draft.entries):
        fields: dict[str, Any] = entry.model_dump(exclude_unset=True)
        fields.update((key, values) for key, values in for_each.items() if values)
        if settings:
            fields["measure"] = fields.get("measure", {}) | settings
        draft.entries[position] = BenchmarkEntry.read(fields)
    if options.device:
        _choose_devices(draft, split_values(options.device))
    return draft


def _from_targets(targets: Sequence[str]) -> Draft:
    jobs = [x for x in targets if x.startswith("{") or x.lower().endswith(SUFFIXES)]
    if len(jobs) > 1:
        raise BenchyardError(f"give one job at a time, not {' and '.join(jobs)}")
    draft = _read_job(jobs[0]) if jobs else Draft({}, [], None)
    try:
        draft.entries += [_entry(target) for target in dict.fromkeys(targets) if target not in jobs]
    except OSError as error:
        raise BenchyardError(f"{error.filename}: {error.strerror}") from None
    return draft


def _read_job(target: str) -> Draft:
    path = None if target.startswith("{") else Path(target)
    document = read_job_file(path) if path else parse_json(os.fsencode(target))
    try:
        # Without `source.git` a revision would be refused, but the current repository may stand in.
        unsourced = {
            x: value for x, value in document.items() if x not in ("source", "baseline", "assets")
        }
        entries = JobRequest.read(unsourced).benchmarks
    except InvalidInput as error:
        raise _in(path, error) from None
    if "assets" in document:
        document["assets"] = listed(document["assets"])
    return Draft(document, entries, path)


def _in(job_file: Path | None, error: InvalidInput) -> BenchyardError:
    return BenchyardError(f"{job_file}: {error}") if job_file else error


def _entry(target: str) -> BenchmarkEntry:
    """`file.py::name` picks one benchmark. Paths are absolute until the source's root is known."""
    text, _, name = target.partition("::")
    is_path = "/" in text or text.lower().endswith(".py") or text in (".", "..")
    if not is_path and (
        not Path(text).is_dir() or entry_points(group="benchyard.benchmarks", name=text)
    ):
        return BenchmarkEntry.read({"name": target})
    path = Path(text).absolute()
    if path.is_file() and path.suffix != ".py":
        raise BenchyardError(
            f"{text} is neither a Python file nor a job file; a program needs a job with `command`"
        )
    return BenchmarkEntry.read(
        {
            "file": str(path.parent.resolve() / path.name if path.is_file() else path.resolve()),
            "name": name or None,
        }
    )


def _choose_devices(draft: Draft, devices: list[str]) -> None:
    """An entry that names its devices is meant for those kinds, so `--device` picks among them."""
    draft.document["devices"] = devices
    selectors = BenchmarkEntry.read({"name": "any", "devices": devices}).devices or []
    for entry in draft.entries:
        if entry.devices:
            kinds = {selector.kind for selector in entry.devices}
            entry.devices = [selector for selector in selectors if selector.kind in kinds]
    draft.entries = [entry for entry in draft.entries if entry.devices != []]
    if not draft.entries:
        raise BenchyardError("none of the job's benchmarks is meant for the kinds in --device")


def _program(name: str | None) -> str | None:
    """Not resolved: a virtual environment's interpreter is a link, and must be called as one."""
    return name and str(Path(shutil.which(name) or name).absolute())


def assignments_of(option: str, texts: Sequence[str] | None) -> list[tuple[str, str]]:
    for text in texts or ():
        if "=" not in text:
            raise BenchyardError(f"{option} takes NAME=VALUE, not {text!r}")
    return [(name.strip(), value) for name, _, value in (x.partition("=") for x in texts or ())]
