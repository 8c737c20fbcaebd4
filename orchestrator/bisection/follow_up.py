"""Which alerts are re-run, and with what job."""

from typing import Any

from benchyard.errors import BenchyardError, InvalidInput, NotFound, Unavailable
from benchyard.models import Alert, Moved
from benchyard.models.wording import case_name
from benchyard.orchestrator.bisection.records import Task
from benchyard.orchestrator.history.summaries import headline
from benchyard.orchestrator.reproducing import entry_for, settings_for
from benchyard.orchestrator.store import Store

PRIORITY = -10
ALERTS_OF_A_SWEEP = 10
_CASES_RUN_AGAIN = 10
_BUDGET_SECONDS = 1800
"""For an alert that a person has confirmed, and that no schedule gives a budget to."""


def follow_up(store: Store) -> None:
    """Starts a bisection for each alert that a sweep has opened, or a person has confirmed."""
    for alert in store.follow_ups.unexamined():
        sweep = store.follow_ups.sweep_of(alert.id)
        if alert.muted or (sweep and not sweep.has_ended):
            continue
        budget = sweep.budget_seconds if sweep else _BUDGET_SECONDS
        is_new = sweep and sweep.is_recent and sweep.followed < ALERTS_OF_A_SWEEP
        if budget and (is_new or alert.state == "confirmed") and not alert.culprit:
            try:
                store.bisections.create(alert.project, task_for(store, alert.id, budget), alert.id)
            except Unavailable:
                raise
            except BenchyardError as refusal:
                cause = refusal.faults[0][1] if isinstance(refusal, InvalidInput) else refusal
                store.follow_ups.examined(alert, f"Not run again: {cause}.")
                continue
        store.follow_ups.examined(alert)


def task_for(store: Store, alert_id: int, budget_seconds: float) -> Task:
    """For the cases that moved most, between two results that are surely on either side."""
    alert = store.alerts.get(alert_id)
    if alert.kind == "missing" or not alert.changes:
        raise InvalidInput(("alert", "it has no case to run"))
    main = _main(alert)
    try:
        good, bad = (
            store.results.get(x)[0] for x in store.follow_ups.ends(alert_id, main.series.id)
        )
    except NotFound:
        raise InvalidInput(("alert", "its results have been deleted")) from None
    # An upload or a snapshot can claim any commit, which must not get to run with a job's secrets.
    (location, first), (other, second) = (_source_of(store, x.job) for x in (good, bad))
    if not (location and first and second) or location != other:
        raise InvalidInput(("alert", "its results did not come from jobs on one repository"))
    job = settings_for(store.jobs.as_accepted(bad.job)[0])
    job["source"] = {x: y for x, y in job["source"].items() if x != "folder"} | {"git": location}
    alike = {
        case_name(x.series): x
        for x in (main, *alert.changes)
        if (x.series.metric, x.series.device) == (main.series.metric, main.series.device)
    }
    chosen = list(alike.values())[:_CASES_RUN_AGAIN]
    entries = [_entry(store, x.change.previous) for x in chosen]
    if not any(entries) or all(x and x.keys().isdisjoint(("file", "command")) for x in entries):
        raise InvalidInput(("alert", "its cases are no files or commands from a repository"))
    return Task(
        job=job | {"priority": PRIORITY, "benchmarks": [x for x in entries if x]},
        good=first,
        bad=second,
        budget_seconds=budget_seconds,
        is_whole=len(chosen)
        == len({(case_name(x.series), x.series.device.device_class) for x in alert.changes}),
        kind=alert.kind,
        metric=main.series.metric if alert.kind == "slower" else None,
        device_class=good.device.device_class,
        levels={case_name(x.series): _levels(x) for x in chosen if x.change.ratio},
    )


def _source_of(store: Store, job_id: int) -> tuple[str | None, str | None]:
    """The repository and the commit, if the service itself resolved them."""
    if store.jobs.get(job_id).is_upload:
        return None, None
    checkout = store.jobs.as_accepted(job_id)[1][-1]
    build, revision = checkout.build, checkout.revision
    if build.snapshot or not revision:
        return None, None
    return build.git or build.folder, revision.commit


def _main(alert: Alert) -> Moved:
    """By the metric that an A/B job judges, if that moved too."""
    main = headline(alert.changes)
    own = [x for x in alert.changes if case_name(x.series) == case_name(main.series)]
    return next((x for name in ("packets", "time") for x in own if x.series.metric == name), main)


def _levels(moved: Moved) -> tuple[float, float]:
    """Turned so that more is worse."""
    before, after = moved.change.before or 1, moved.change.after or 1
    return (before, after) if moved.series.better == "lower" else (1 / before, 1 / after)


def _entry(store: Store, result_id: int) -> dict[str, Any] | None:
    result, recipe = store.results.get(result_id)
    if not (recipe and recipe.subject.name):
        return None
    entry = entry_for(result, store.jobs.as_accepted(result.job)[0], recipe, same_class=True)
    # A sweep's fixed counts are seldom enough for a verdict.
    measure = {x: y for x, y in entry.get("measure", {}).items() if x not in ("rounds", "samples")}
    return entry | {"measure": measure}
