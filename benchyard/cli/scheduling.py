"""`schedule`."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from benchyard.cli import exit_status
from benchyard.cli.backend import backend
from benchyard.cli.job_file import read_job_file
from benchyard.cli.listing import show_outcome
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.running import outcome_of
from benchyard.cli.sourcing import located
from benchyard.cli.times import shown_time
from benchyard.errors import BenchyardError, InvalidInput, NotFound
from benchyard.models import Page, PreviewQuery, Schedule, ScheduleChange, ScheduleRequest
from benchyard.models.input import listed
from benchyard.spelling import unknown
from benchyard.workers.sources import git

if TYPE_CHECKING:
    from benchyard.cli.backend import Backend

_FIRINGS_SHOWN = 14


def list_schedules(project: str | None, as_json: bool) -> None:
    with backend() as yard:
        _list(yard, yard.schedules(project), as_json)


def add(options: Mapping[str, Any], as_json: bool) -> None:
    request = ScheduleRequest.read(_as_request(options))
    with backend() as yard:
        _show(yard, yard.add_schedule(request), as_json)


def change(which: str, project: str | None, options: Mapping[str, Any], as_json: bool) -> None:
    stated = _as_request(options)
    with backend() as yard:
        found = _find(yard, which, project)
        _show(
            yard,
            yard.change_schedule(found.id, ScheduleChange.read(stated)) if stated else found,
            as_json,
        )


def apply(path: Path, prune: bool, as_json: bool) -> None:
    requests = _read(path)
    with backend() as yard:
        # So that a fault in the last one does not leave the others half applied.
        for request in requests.values():
            try:
                yard.preview(PreviewQuery(cron=request.cron, timezone=request.timezone))
                yard.plan(request.job)
            except InvalidInput as error:
                raise BenchyardError(f"{path}: {request.name}: {error}") from None
        stored, applied = {(x.project, x.name): x for x in yard.schedules(None)}, []
        for key, request in requests.items():
            if old := stored.pop(key, None):
                # Someone may have paused it, which a file that does not say leaves alone.
                unsaid = {"paused"} - request.model_fields_set
                stated = {name: value for name, value in request if name not in unsaid}
                applied.append(yard.change_schedule(old.id, ScheduleChange(**stated)))
            else:
                applied.append(yard.add_schedule(request))
        for other in stored.values() if prune else ():
            if other.project in {project for project, _ in requests}:
                yard.delete_schedule(other.id)
        _list(yard, applied, as_json)


def run(which: str, project: str | None, as_json: bool) -> int:
    with backend() as yard:
        started = yard.run_schedule(_find(yard, which, project).id)
        job, results, comparison = outcome_of(yard, started)
    show_outcome(job, results, comparison, as_json)
    return exit_status.of_job(results, comparison, ())


def delete(which: str, project: str | None, as_json: bool) -> None:
    with backend() as yard:
        found = _find(yard, which, project)
        yard.delete_schedule(found.id)
    print_json({"deleted": found.id}) if as_json else print(harmless(f"Deleted {found.name}."))


def preview(cron: str, timezone: str | None, as_json: bool) -> None:
    from benchyard.orchestrator.schedules.cron import Cron

    query = PreviewQuery.read({"cron": cron, "timezone": timezone or "UTC"})
    read = Cron(query.cron, query.timezone)
    coming = read.preview(query.after, query.count)
    if as_json:
        print_json(coming)
    else:
        print(coming.explanation, *_times(coming.items, read.zone), sep="\n  ")


def _read(path: Path) -> dict[tuple[str, str], ScheduleRequest]:
    document, requests = read_job_file(path), dict[tuple[str, str], ScheduleRequest]()
    is_list = document.keys() == {"schedules"}
    for index, each in enumerate(listed(document["schedules"]) if is_list else [document]):
        if isinstance(each, dict) and "job" in each:
            each["job"] = _job(each["job"], path.parent)
        try:
            request = ScheduleRequest.read(each, *[f"schedules[{index}]"] * is_list)
        except InvalidInput as error:
            raise BenchyardError(f"{path}: {error}") from None
        if requests.setdefault((request.job.project, request.name), request) is not request:
            raise BenchyardError(f"{path}: two schedules are called {request.name!r}")
    return requests


def _job(job: Any, beside: Path) -> Any:
    """It may be a job file's path. A relative `source.git` starts from the file that has it."""
    if isinstance(job, str | Path):
        job, beside = read_job_file(beside / job), (beside / job).parent
    source = job.get("source") if isinstance(job, dict) else None
    location = source.get("git") if isinstance(source, dict) else None
    if source and isinstance(location, str) and location and not git.is_url(location):
        source["git"] = str(located(location, beside))
    return job


def _as_request(options: Mapping[str, Any]) -> dict[str, Any]:
    stated = dict(options)
    if "job" in stated:
        stated["job"] = _job(stated["job"], Path())
    return stated | ({"budget_seconds": None} if stated.get("budget_seconds") == 0 else {})


def _find(yard: Backend, which: str, project: str | None) -> Schedule:
    every = yard.schedules(project)
    found = [x for x in every if x.name == which] or [x for x in every if str(x.id) == which]
    if found[1:]:
        raise BenchyardError(f"several projects have a schedule {which!r}; give --project")
    if not found:
        raise NotFound(unknown("schedule", which, [x.name for x in every]))
    return found[0]


def _times(times: Sequence[datetime], zone: ZoneInfo) -> list[str]:
    return [f"{time.astimezone(zone):%a %F %H:%M %Z}" for time in times]


def _list(yard: Backend, schedules: Sequence[Schedule], as_json: bool) -> None:
    if as_json:
        print_json(Page(items=list(schedules)))
    elif not schedules:
        print("No schedules yet. Try `benchyard schedule add NAME @nightly JOB_FILE`.")
    else:
        print_table(
            ("id", "project", "name", "when", "next", "last"),
            (
                (
                    *(x.id, x.project, x.name, x.explanation),
                    next(iter(_times(x.next_firings, ZoneInfo(x.timezone))), "paused"),
                    x.last_firing and x.last_firing.state,
                )
                for x in schedules
            ),
        )
        _warn_without_service(yard)


def _show(yard: Backend, schedule: Schedule, as_json: bool) -> None:
    if as_json:
        print_json(schedule)
        return
    coming = _times(schedule.next_firings, ZoneInfo(schedule.timezone)) or ["It is paused."]
    title = f"Schedule {schedule.id}, {schedule.name} in {schedule.project}: {schedule.explanation}"
    print(harmless(title), *coming, sep="\n  ")
    if firings := yard.firings(schedule.id, _FIRINGS_SHOWN):
        print()
        print_table(
            ("fired", "state", "job", "reason"),
            (
                (shown_time(x.slot), x.state, x.job, (x.reason or "").partition("\n")[0])
                for x in firings
            ),
        )
    _warn_without_service(yard)


def _warn_without_service(yard: Backend) -> None:
    if not hasattr(yard, "url"):
        print("\nSchedules fire only while `benchyard serve` runs, which it does not now.")
