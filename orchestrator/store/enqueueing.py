"""Puts a plan's trials into the queue. Those that cannot run get their results at once."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.fleet import DeviceClass
from benchyard.orchestrator.plan import JobPlan
from benchyard.orchestrator.store import schema
from benchyard.orchestrator.store.bulk import also_in, chunks, insert_rows
from benchyard.orchestrator.store.database import NOW, compact_json
from benchyard.orchestrator.store.interning import intern, revision_row
from benchyard.orchestrator.store.progress import OUT_OF_BUDGET, count_results, lock_job, storable
from benchyard.orchestrator.store.tracks import put_cases_behind

_OF_ENDING = ("status", "error", "log", "info", "checked", "measured_at")


def enqueue(connection: sa.Connection, job_id: int, plan: JobPlan) -> None:
    classes = list(dict.fromkeys(trial.device_class for trial in plan.trials))
    class_ids = dict(
        zip(classes, intern(connection, schema.classes, [asdict(x) for x in classes]), strict=True)
    )
    revisions = list({trial.revision for trial in plan.trials if trial.revision})
    described = [revision_row(x) for x in revisions]
    revision_ids = dict(
        zip(revisions, intern(connection, schema.revisions, described), strict=True)
    )
    cases = [
        trial.case._replace(benchmark=storable(trial.case.benchmark) or "")._asdict()
        if trial.ending
        else trial.case._asdict()
        for trial in plan.trials
    ]
    case_ids = intern(connection, schema.cases, cases)
    now = connection.scalar(sa.select(NOW))
    project, _, schedule_id = lock_job(connection, job_id)
    planned = list(zip(plan.trials, case_ids, strict=True))
    # A pair goes by its position, which must stay.
    if schedule_id and not any(trial.side for trial in plan.trials):
        left = _left_over(connection, schedule_id, job_id)
        planned.sort(key=lambda x: left.get((x[1], class_ids[x[0].device_class]), math.inf))
    usual = _usual_devices(connection, project, class_ids.values(), case_ids)
    queued, ended = [], []
    for position, (trial, case_id) in enumerate(planned):
        class_id = class_ids[trial.device_class]
        revision_id = trial.revision and revision_ids[trial.revision]
        row = (job_id, position, class_id, case_id, revision_id)
        how = (trial.recipe, trial.side, trial.pair, plan.history)
        if ending := trial.ending:
            info = compact_json({"skipped_itself": True}) if ending.excused else None
            texts = storable(ending.error), storable(ending.log)
            ended.append((*row, *how, ending.status, *texts, info, False, now))
        else:
            queued.append((*row, *how, usual.get((case_id, class_id)), 0))
    recipes = [
        {
            "job_id": job_id,
            "number": number,
            "recipe": recipe.model_dump(mode="json", exclude_defaults=True),
        }
        for number, recipe in enumerate(plan.recipes)
    ]
    labels = _labels(plan)
    demands = [{"job_id": job_id, "class_id": class_ids[x], "labels": labels[x]} for x in classes]
    # Those of the job's survey.
    connection.execute(schema.demands.delete().where(schema.demands.c.job_id == job_id))
    connection.execute(schema.demands.insert(), demands)
    connection.execute(schema.recipes.insert(), recipes)
    insert_rows(connection, schema.trials, (*schema.FROM_TRIAL, "usual_device", "losses"), queued)
    insert_rows(connection, schema.results, (*schema.FROM_TRIAL, *_OF_ENDING), ended)
    faulty = {
        id
        for id, x in zip(case_ids, plan.trials, strict=True)
        if x.ending and x.ending.status != "skipped"
    }
    put_cases_behind(connection, project, faulty)
    count_results(connection, job_id, Counter(x.ending.status for x in plan.trials if x.ending))


def _labels(plan: JobPlan) -> dict[DeviceClass, list[dict[str, Any]] | None]:
    groups: dict[DeviceClass, dict[str, dict[str, Any]]] = {}
    for x in {(trial.device_class, trial.recipe): trial for trial in plan.trials}.values():
        new = {"any_of": x.any_of, "recipes": []}
        groups.setdefault(x.device_class, {}).setdefault(repr(x.any_of), new)["recipes"].append(
            x.recipe
        )
    return {
        device_class: list(found.values())
        if any(all(x["any_of"]) for x in found.values())
        else None
        for device_class, found in groups.items()
    }


def _left_over(
    connection: sa.Connection, schedule_id: int, job_id: int
) -> dict[tuple[int, int], int]:
    """The cases and classes that the last sweep had no time for, with their places in it."""
    jobs, results = schema.jobs, schema.results
    # One that failed as a whole says nothing of its cases.
    last = sa.select(sa.func.max(jobs.c.id)).where(
        jobs.c.schedule_id == schedule_id, jobs.c.id < job_id, jobs.c.ok + jobs.c.skipped > 0
    )
    query = sa.select(*results.c["case_id", "class_id", "position"]).where(
        results.c.job_id == last.scalar_subquery(), results.c.error == OUT_OF_BUDGET
    )
    return {(row[0], row[1]): row[2] for row in connection.execute(query)}


def _usual_devices(
    connection: sa.Connection, project: str, class_ids: Collection[int], case_ids: Collection[int]
) -> dict[tuple[int, int], int]:
    """For each case and class. Two cards of one model differ, so a series keeps to one."""
    devices, series, results = schema.devices, schema.series, schema.results
    plural = connection.scalars(
        sa.select(devices.c.class_id)
        .where(devices.c.served, devices.c.class_id.in_(class_ids))
        .group_by(devices.c.class_id)
        .having(sa.func.count() > 1)
    ).all()
    last = sa.select(sa.func.max(schema.measurements.c.result_id)).where(
        schema.measurements.c.series_id == series.c.id
    )
    query = (
        sa.select(series.c.case_id, series.c.class_id, results.c.device_id)
        .join_from(series, results, results.c.id == last.correlate(series).scalar_subquery())
        .where(also_in(series, project), series.c.metric == "time")
        .where(series.c.class_id.in_(plural))
    )
    return {
        (row[0], row[1]): row[2]
        for some in chunks(set(case_ids) if plural else ())
        for row in connection.execute(query.where(series.c.case_id.in_(some)))
    }
