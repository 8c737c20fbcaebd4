"""`run` and `compare`: submit a job, follow it, and show what came of it."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from benchyard.cli import exit_status
from benchyard.cli.backend import backend
from benchyard.cli.ci_files import CiFiles
from benchyard.cli.listing import show_outcome
from benchyard.cli.options import JobOptions
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.request import draft_request
from benchyard.cli.sourcing import WORKING_TREE, Destination, with_source
from benchyard.errors import BenchyardError, Unavailable
from benchyard.models import Comparison, Job, Plan, Result
from benchyard.models.wording import assignments, tally
from benchyard.settings import load_settings
from benchyard.workers.site import Site

if TYPE_CHECKING:
    from benchyard.cli.backend import Backend

_POLL_SECONDS = (0.05, 1.0)
_OUTAGE_SECONDS = 60
"""Long enough for a service to restart. The job goes on when it has."""
_PATIENCE_SECONDS = 3


def split_revisions(words: Sequence[str]) -> tuple[str, str, Sequence[str]]:
    """The base, the head and the targets."""
    first, *rest = words
    left, dots, right = first.partition("...")
    if not left or "" in rest:
        # As an unset variable gives, which must not turn a gate off.
        raise BenchyardError("a revision or a target is empty")
    if dots:
        head = right or "HEAD"
        if len(rest) > 1 and rest[0] in (WORKING_TREE, head):
            head, *rest = rest
        first, rest = f"{left}...{'HEAD' if right == WORKING_TREE else right}", [head, *rest]
    if len(rest) < 2:
        raise BenchyardError("compare takes BASE HEAD TARGET..., or BASE...HEAD TARGET...")
    return first, rest[0], rest[1:]


def run(
    targets: Sequence[str],
    options: JobOptions,
    base: str | None = None,
    head: str | None = None,
    against: str | None = None,
) -> int:
    if "" in (head, against):
        raise BenchyardError("--revision and --against must not be empty")
    draft = draft_request(targets, options)
    draft.document |= {x: value for x, value in (("baseline", base), ("against", against)) if value}
    if head and isinstance(source := draft.document.setdefault("source", {}), dict):
        source["revision"] = head
    ci_files = CiFiles(options, "baseline" in draft.document or "against" in draft.document)
    with backend() as yard:
        request = with_source(draft, destination_of(yard), options.isolated)
        if options.dry_run:
            _show_plan(yard.plan(request), options.json)
            return exit_status.FINE
        job, results, comparison = outcome_of(yard, yard.submit(request))
    show_outcome(job, results, comparison, options.json)
    ci_files.write(job, results, comparison)
    return exit_status.of_job(results, comparison, ci_files.fail_on)


def outcome_of(yard: Backend, job: Job) -> tuple[Job, list[Result], Comparison | None]:
    """Once it has ended. Ctrl-C cancels it."""
    try:
        with _progress() as show:
            job = _follow(job, patiently(yard.job, "job"), show)
    except KeyboardInterrupt:
        job = yard.cancel(job.id)
    return job, yard.results(job.id), yard.comparison(job.id) if job.is_comparison else None


def destination_of(yard: Backend) -> Destination:
    settings = load_settings()
    if not hasattr(yard, "url"):
        return Destination("this process", yard.snapshot, Site.here(settings))
    where: Literal["elsewhere", "this machine"] = "elsewhere" if settings.url else "this machine"
    return Destination(where, yard.snapshot, Site.here(settings))


def _show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        print_json(plan)
        return
    print_table(
        ("benchmark", "params", "impl", "threads", "device class", "side", "skipped"),
        (
            (
                x.benchmark,
                assignments(x.params),
                x.implementation,
                x.threads,
                x.device_class,
                x.side,
                x.skipped,
            )
            for x in plan.items
        ),
    )
    print(f"Trials: {plan.total}")
    if plan.undiscovered:
        print(harmless(f"Also those in {', '.join(plan.undiscovered)}, which only a run can list."))


def _follow(job: Job, fetch: Callable[[int], Job], show: Callable[[Job], None]) -> Job:
    started = time.monotonic()
    shortest, longest = _POLL_SECONDS
    while not job.ended:
        show(job)
        time.sleep(min(max((time.monotonic() - started) / 30, shortest), longest))
        job = fetch(job.id)
    return job


def patiently[Item](fetch: Callable[[int], Item], what: str) -> Callable[[int], Item]:
    """Waits out a restart of the service."""

    def retrying(number: int) -> Item:
        started = time.monotonic()
        while True:
            try:
                return fetch(number)
            except Unavailable as outage:
                if time.monotonic() - started > _OUTAGE_SECONDS:
                    raise Unavailable(
                        f"{outage}; {what} {number} goes on when it is back"
                    ) from None
                time.sleep(_POLL_SECONDS[1])

    return retrying


def _held_up_by(job: Job) -> str | None:
    """A device that is only waiting its turn is not worth a word."""
    reasons = [f"{x.device_class}: {x.reason}" for x in job.waiting if x.state != "idle"]
    until = job.waiting and job.waiting[0].until.astimezone()
    return (
        f"waiting for {'; '.join(reasons)} (it gives up on {until:%a at %H:%M})"
        if reasons
        else None
    )


@contextmanager
def _progress() -> Iterator[Callable[[Job], None]]:
    """On standard error: a bar on a terminal, else a line for each thing that holds the job up."""
    if not sys.stderr.isatty():
        said, started = set[str | None]([None]), time.monotonic()

        def say(job: Job) -> None:
            if (
                time.monotonic() - started > _PATIENCE_SECONDS
                and (line := _held_up_by(job)) not in said
            ):
                said.add(line)
                print(harmless(f"job {job.id} is {line}"), file=sys.stderr)

        yield say
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    # No thread to redraw it: that would take CPU time from what is being measured.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("")

        def draw(job: Job) -> None:
            doing = "building, and listing cases" if job.state == "planning" else tally(job)
            text = harmless(f"job {job.id}: {_held_up_by(job) or doing}")
            counts = job.counts
            bar.update(
                task, description=text, total=counts.total, completed=counts.done, refresh=True
            )

        yield draw
