"""Stored results as files for other programs."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchyard import limits
from benchyard.errors import InvalidInput, NotFound
from benchyard.formats.imported import ImportedCase, Origin
from benchyard.messages import Reading
from benchyard.models import ExportQuery, Job, Result, ResultDetail, Revision
from benchyard.orchestrator.store import Store

_CHUNK_BYTES = 2**20
# The plain CSV's own columns, so that the file imports again. It passes over those with a `#`.
_COLUMNS = (
    *("benchmark", "params", "implementation", "threads", "device", "status", "error"),
    *("commit", "branch", "commit_time", "measured_at", "metric", "value", "unit", "better"),
    *("#low", "#high", "#best", "#worst", "#estimated", "#kind", "#simulated", "#dirty"),
    *("#side", "#project", "#job", "#result"),
)
_NO_REVISION = Revision(commit=None)
_FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


def export(store: Store, query: ExportQuery) -> Iterator[bytes]:
    """What can be refused is refused before the first byte."""
    if query.job:
        jobs = [store.jobs.get(query.job)]
    else:
        jobs = store.jobs.newest(limits.EVERYTHING, None, query.project, None)[::-1]
        if query.project and not jobs:
            raise NotFound(f"there is no project {query.project!r}")
    if query.format == "google-benchmark":
        if not query.job:
            raise InvalidInput(("job", "is needed, as that format holds one run"))
        pages = store.results.in_detail(query.job)
        return iter([_google_benchmark([x for each in pages for x in each if x.side != "base"])])
    if query.format == "csv":
        return _csv(store, jobs)
    return (_lines(each, job.project) for job in jobs for each in store.results.in_detail(job.id))


def export_fully(store: Store, project: str | None) -> Iterator[bytes]:
    if project and project not in store.projects.names():
        raise NotFound(f"there is no project {project!r}")
    with tempfile.TemporaryDirectory() as folder:
        store.archives.write(path := Path(folder, "export.db"), project)
        file = path.open("rb")

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    return chunks()


def _lines(results: Iterable[ResultDetail], project: str) -> bytes:
    start = b'{"project":%b,' % json.dumps(project).encode()
    return b"".join(
        start + x.model_dump_json(exclude={"reproduce"}).encode()[1:] + b"\n" for x in results
    )


def _csv(store: Store, jobs: Iterable[Job]) -> Iterator[bytes]:
    # Without the mark, Excel would not read it as UTF-8.
    yield ",".join(_COLUMNS).encode("utf-8-sig") + b"\r\n"
    for job in jobs:
        for results in store.results.in_pages(job.id):
            text = io.StringIO()
            csv.writer(text).writerows(row for x in results for row in _rows(x, job.project))
            yield text.getvalue().encode()


def _rows(x: Result, project: str) -> Iterator[tuple[Any, ...]]:
    at, device = x.revision or _NO_REVISION, x.device
    before = _inert(
        *(x.benchmark, json.dumps(x.params, ensure_ascii=False) if x.params else None),
        *(x.implementation, x.threads, device.device_class, x.status, x.error),
        *(at.commit, at.branch, at.time and at.time.isoformat(), x.measured_at.isoformat()),
    )
    after = _inert(device.kind, device.simulated, at.dirty, x.side, project, x.job, x.id)
    for name, y in x.metrics.items():
        numbers = y.low, y.high, y.best.value, y.worst.value, y.estimated
        yield *before, *_inert(name, y.value, y.unit, y.better), *numbers, *after
    if not x.metrics:
        yield *before, *[None] * 9, *after


def _inert(*cells: Any) -> list[Any]:
    """A spreadsheet would run a text that looks like a formula."""
    return [
        f"'{x}" if isinstance(x, str) and x.lstrip(" ").startswith(_FORMULA_STARTS) else x
        for x in cells
    ]


def _google_benchmark(results: list[ResultDetail]) -> bytes:
    from benchyard.formats.google_benchmark_writer import document

    classes = {x.device.device_class for x in results}
    cases = [
        ImportedCase(
            x.benchmark,
            x.status,
            x.error,
            {
                name: Reading(y.samples or [y.value], y.unit, y.better)
                for name, y in x.metrics.items()
            },
            x.params | ({"device": x.device.device_class} if len(classes) > 1 else {}),
            x.implementation,
            x.threads,
        )
        for x in results
    ]
    origin = Origin()
    for x in results[:1]:
        at = x.revision
        origin = Origin(
            *((at.commit, at.branch, at.time, at.dirty) if at else (None, None, None, False)),
            measured_at=x.measured_at,
            kind=x.device.kind,
            device_class=x.device.device_class if len(classes) == 1 else "several",
            simulated=any(y.device.simulated for y in results),
        )
    return json.dumps(document(cases, origin), indent=1, allow_nan=False).encode() + b"\n"
