"""`bisect`."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from benchyard.cli import exit_status
from benchyard.cli.backend import backend
from benchyard.cli.options import JobOptions
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.request import draft_request
from benchyard.cli.running import destination_of, patiently
from benchyard.cli.sourcing import WORKING_TREE, for_bisection
from benchyard.errors import BenchyardError
from benchyard.models import Bisection, BisectionRequest, Probe
from benchyard.models.wording import ratio_in_words

if TYPE_CHECKING:
    from benchyard.cli.backend import Backend

_POLL_SECONDS = 0.1
_COMMITS_SHOWN = 20


def bisect(
    words: Sequence[str], alert: int | None, budget_seconds: float, options: JobOptions
) -> int:
    if bool(alert) == bool(words) or (words and (len(words) < 3 or "" in words)):
        raise BenchyardError("bisect takes GOOD BAD TARGET..., or --alert")
    if WORKING_TREE in words[:2]:
        raise BenchyardError("bisect takes commits, and not the working tree; try HEAD")
    for name in ("fail_on", "markdown", "junit", "dry_run"):
        if getattr(options, name):
            raise BenchyardError(f"--{name.replace('_', '-')} does not go with bisect")
    with backend() as yard:
        request = {"alert": alert, "budget_seconds": budget_seconds}
        if words:
            draft = draft_request(words[2:], options)
            request |= for_bisection(
                draft, words[0], words[1], destination_of(yard), options.isolated
            )
        bisection = yard.bisect(BisectionRequest.read(request))
        try:
            bisection = _follow(yard, bisection)
        except KeyboardInterrupt:
            bisection = yard.cancel_bisection(bisection.id)
        if options.json:
            job = yard.job(bisection.probes[-1].job) if bisection.probes else None
            last = {"job": job, "results": yard.results(job.id) if job else []}
            print_json(last | {"culprit": bisection.culprit, "bisection": bisection})
        else:
            _show(bisection)
    if bisection.culprit:
        return exit_status.FINE
    ends = bisection.probes[0].verdict if bisection.probes else None
    is_fault = bisection.state == "cancelled" or (
        not bisection.cause and ends in ("failed", "wrong", None)
    )
    return exit_status.FAULT if is_fault else exit_status.INCONCLUSIVE


def _follow(yard: Backend, bisection: Bisection) -> Bisection:
    fetch, said = patiently(yard.bisection, "bisection"), 0
    while True:
        for probe in (x for x in bisection.probes[said:] if x.verdict):
            print(harmless(_in_words(probe)), file=sys.stderr)
            said += 1
        if bisection.ended:
            return bisection
        time.sleep(_POLL_SECONDS)
        bisection = fetch(bisection.id)


def _in_words(probe: Probe) -> str:
    change, interval = ratio_in_words(probe.ratio, probe.low, probe.high)
    head = f"the changes of {probe.head[:10]}" if probe.purpose == "alone" else probe.head[:10]
    # A commit in the middle is measured only until it is clear which end it is like.
    verdict = None if probe.purpose == "middle" and change else probe.verdict
    found = " ".join(filter(None, [verdict, change, interval and f"({interval})"]))
    return f"job {probe.job}: {head} against {probe.base[:10]}: {found}"


def _show(bisection: Bisection) -> None:
    print(harmless(bisection.summary))
    if len(bisection.remaining) > _COMMITS_SHOWN:
        print(
            f"\nIt lies in {bisection.good[:10]}..{bisection.bad[:10]}; --json lists what remains."
        )
    elif bisection.remaining:
        print()
        print_table(
            ("culprit" if bisection.culprit else "remaining", "author", "subject"),
            ((x.commit, x.author, x.subject) for x in bisection.remaining),
        )
    if bisection.skipped:
        print(
            f"\nSkipped, as they cannot be measured: {' '.join(x[:10] for x in bisection.skipped)}"
        )
