"""`compare --jobs`."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from benchyard.cli import exit_status
from benchyard.cli.backend import backend
from benchyard.cli.ci_files import CiFiles
from benchyard.cli.comparison_table import print_comparison
from benchyard.cli.options import JobOptions
from benchyard.cli.output import print_json
from benchyard.cli.request import assignments_of
from benchyard.errors import BenchyardError
from benchyard.models import CompareQuery
from benchyard.models.typed import split_values

_APPLY = ("device", "implementation", "measure", "fail_on", "markdown", "junit", "json")


def compare(words: Sequence[str], metric: str | None, options: JobOptions) -> int:
    query, ci_files = _query(words, metric, options), CiFiles(options, compares=True)
    with backend() as yard:
        comparison = yard.compare(**dict(query))
        job = yard.job(query.head)
        results = yard.results(job.id) if options.json or options.junit else []
    if options.json:
        print_json({"job": job, "results": results, "comparison": comparison})
    else:
        print_comparison(comparison)
    ci_files.write(job, results, comparison)
    if not any(x.base_result and x.head_result for x in comparison.items):
        return exit_status.FAULT
    return exit_status.of_comparison(comparison, ci_files.fail_on)


def _query(words: Sequence[str], metric: str | None, options: JobOptions) -> CompareQuery:
    for each in fields(options):
        if each.name not in _APPLY and getattr(options, each.name) != each.default:
            raise BenchyardError(f"--{each.name.replace('_', '-')} does not go with --jobs")
    if len(words) > 2:
        raise BenchyardError("--jobs takes BASE HEAD, or one job")
    query: dict[str, Any] = dict(zip(("head", "base"), reversed(words), strict=False))
    for name in ("device", "implementation"):
        if len(values := split_values(getattr(options, name))) > 2:
            raise BenchyardError(f"with --jobs, --{name} takes one for both sides, or BASE,HEAD")
        query |= {f"base_{name}": values[0], f"head_{name}": values[-1]} if values else {}
    for key, value in assignments_of("--measure", options.measure):
        if key != "threshold":
            raise BenchyardError("with --jobs, --measure takes only threshold")
        query[key] = value
    return CompareQuery.read(query | {"metric": metric})
