"""Schedules: their nights, and the form that makes or edits one."""

import calendar
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from benchyard.api.context import Id
from benchyard.api.dashboard.job_form import as_yaml
from benchyard.api.dashboard.visit import Reading, Running, Visit, beside_fields, go_to, reload
from benchyard.errors import Conflict, InvalidInput
from benchyard.models import Firing, PreviewQuery, Schedule, ScheduleChange, ScheduleRequest
from benchyard.models.documents import check_nesting, too_deep
from benchyard.models.typed import parse_yaml, read_value

router = APIRouter()
_SCHEDULES, _NIGHTS_IN_A_LIST, _FIRINGS_IN_A_CALENDAR, _WEEKS = 30, 14, 1000, 5
_SECONDS = ("budget_seconds", "follow_up_seconds")
_FIELDS = ("name", "cron", "timezone", "job", *_SECONDS)


class _Weeks(BaseModel):
    earlier: int = Field(0, ge=0, le=1000)


@router.get("/schedules")
def schedules_page(visit: Reading) -> Response:
    schedules = visit.yard.schedules
    found = schedules.all(visit.project, _SCHEDULES, visit.query.get("cursor"))
    nights = {x.id: schedules.firings(x.id, _NIGHTS_IN_A_LIST).items for x in found.items}
    return visit.live_page("schedules.html", found=found, nights=nights)


@router.get("/schedules/new")
def new_schedule_page(visit: Reading) -> Response:
    job = {"project": visit.project_for_new_things(), "benchmarks": [{"name": "sparse_xent"}]}
    usual = {"cron": "0 2 * * *", "timezone": "UTC", "job": as_yaml(job)}
    return _form_page(visit, usual | dict(visit.query), None)


@router.get("/schedules/{id}")
def schedule_page(visit: Reading, id: Id) -> Response:
    schedule, earlier = visit.yard.schedules.get(id), visit.filters(_Weeks).earlier
    firings = visit.yard.schedules.firings(id, _FIRINGS_IN_A_CALENDAR)
    zone = ZoneInfo(schedule.timezone)
    today = datetime.now(zone).date()
    by_day = defaultdict[date, list[Firing]](list)
    for firing in reversed(firings.items):
        by_day[firing.slot.astimezone(zone).date()].append(firing)
    weeks = _weeks(today - timedelta(weeks=_WEEKS * earlier))
    return visit.live_page(
        "schedule.html",
        schedule=schedule,
        job=as_yaml(schedule.job),
        firings=firings,
        weeks=weeks,
        by_day=by_day,
        today=today,
        earlier=earlier,
        has_earlier=min(by_day, default=today) < weeks[0][0],
        coming={x.astimezone(zone).date() for x in schedule.next_firings},
        day_names=list(calendar.day_abbr),
    )


@router.get("/schedules/{id}/edit")
def edit_schedule_page(visit: Reading, id: Id) -> Response:
    schedule = visit.yard.schedules.get(id)
    form = {name: getattr(schedule, name) for name in _FIELDS} | {"job": as_yaml(schedule.job)}
    form |= {name: "" if form[name] is None else f"{form[name]:.10g}" for name in _SECONDS}
    return _form_page(visit, form, schedule)


@router.get("/schedule-preview")
def preview_part(visit: Reading) -> Response:
    return visit.page("parts/preview.html", **_preview(visit, visit.query))


@router.post("/schedules/new")
def create(visit: Running) -> Response:
    return _save(visit, None)


@router.post("/schedules/{id}/edit")
def edit(visit: Running, id: Id) -> Response:
    return _save(visit, visit.yard.schedules.get(id))


@router.post("/schedules/{id}/run")
def run_now(visit: Running, id: Id) -> Response:
    return go_to(f"/jobs/{visit.yard.schedules.run_now(id).id}")


@router.post("/schedules/{id}/pause")
def pause(visit: Running, id: Id) -> Response:
    change = ScheduleChange.read({"paused": visit.form.get("paused") == "true"})
    visit.yard.schedules.change(id, change)
    return reload()


@router.post("/schedules/{id}/delete")
def delete(visit: Running, id: Id) -> Response:
    visit.yard.schedules.delete(id)
    return go_to("/schedules")


def _save(visit: Visit, old: Schedule | None) -> Response:
    schedules, form = visit.yard.schedules, visit.form
    faults: Sequence[tuple[str, str]]
    try:
        document = _document(form)
        if old:
            saved = schedules.change(old.id, ScheduleChange.read(document))
        else:
            saved = schedules.create(ScheduleRequest.read(document))
        return go_to(f"/schedules/{saved.id}")
    except InvalidInput as error:
        faults = error.faults
    except Conflict as error:
        faults = [("name", str(error))]
    return _form_page(visit, form, old, beside_fields(faults, {x: x for x in _FIELDS}))


def _document(form: Mapping[str, str]) -> dict[str, Any]:
    text = {name: form.get(name, "").strip() for name in _FIELDS}
    try:
        job = parse_yaml(form.get("job", "").encode())
    except ValueError as error:
        raise InvalidInput(("job", str(error))) from None
    except RecursionError:
        raise too_deep() from None
    if not isinstance(job, dict):
        raise InvalidInput(("job", "a job is a mapping that has `benchmarks`"))
    check_nesting(job)
    seconds = {
        x: read_value(text[x]) if text[x] else ScheduleRequest.model_fields[x].default
        for x in _SECONDS
    }
    return text | seconds | {"job": job}


def _form_page(
    visit: Visit, form: Mapping[str, str], old: Schedule | None, errors: Mapping[str, str] = {}
) -> Response:
    context = {"form": form, "schedule": old, "errors": errors, **_preview(visit, form)}
    return visit.page("schedule_form.html", **context)


def _preview(visit: Visit, form: Mapping[str, str]) -> dict[str, Any]:
    try:
        query = PreviewQuery.read({x: form.get(x, "").strip() for x in ("cron", "timezone")})
        return {"preview": visit.yard.schedules.preview(query), "fault": None}
    except InvalidInput as error:
        return {"preview": None, "fault": str(error)}


def _weeks(last: date) -> list[list[date]]:
    monday = last - timedelta(last.weekday(), weeks=_WEEKS - 1)
    return [[monday + timedelta(day, weeks=week) for day in range(7)] for week in range(_WEEKS)]
