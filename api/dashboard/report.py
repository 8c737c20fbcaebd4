"""A job as one HTML file that needs nothing else."""

import base64
import hashlib
from datetime import UTC, datetime

from markupsafe import Markup

from benchyard import limits
from benchyard.api.dashboard.charts.job import JobCharts, by_benchmark, is_swept
from benchyard.api.dashboard.charts.ratios import RatioScale
from benchyard.api.dashboard.rendering import STATIC, render
from benchyard.models.wording import CaseLabels, DeviceLabels
from benchyard.orchestrator.yard import Yard

_MOST_SWEEPS, _MOST_FAULTS = 20, 200


def job_report(yard: Yard, job_id: int) -> str:
    job, sheets = yard.job(job_id), yard.store.sheets
    metric = next(iter(sheets.metrics(job_id)), "time")
    groups = by_benchmark(sheets.rows(job_id, metric))
    sweeps = {name: rows for name, rows in groups.items() if is_swept(rows)}
    parts = dict(list(sweeps.items())[:_MOST_SWEEPS])
    if single := [row for name, rows in groups.items() if name not in sweeps for row in rows]:
        parts["Benchmarks with one case"] = single
    results = yard.results(job_id, limits.PAGE_ITEMS).items
    comparison = yard.comparison(job_id) if job.is_comparison else None
    examples = {x.device.device_class: x for x in reversed(results) if x.status == "ok"}
    style, script = ((STATIC / name).read_text("utf-8") for name in ("style.css", "times.js"))
    return render(
        "report.html",
        offline=True,
        job=job,
        metric=metric,
        results=results,
        cases=CaseLabels(results),
        labels=DeviceLabels(x.device for x in results),
        faults=sheets.faults(job_id, _MOST_FAULTS),
        charts={name: JobCharts(yard, rows, {}) for name, rows in parts.items()},
        comparison=comparison,
        scale=comparison and RatioScale(comparison.items),
        environments=[yard.result(x.id) for x in examples.values()],
        written_at=datetime.now(UTC),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}",
    )


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
