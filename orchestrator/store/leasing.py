"""Which trials are waiting, and which of them a device gets."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.fleet import ANY_DEVICE, Demand, FleetDevice, fits
from benchyard.orchestrator.store.progress import DONE
from benchyard.orchestrator.store.schema import (
    HAS_USUAL_DEVICE,
    WAITING,
    cases,
    demands,
    jobs,
    trials,
)

TRIALS_IN_A_LEASE = 500
_SUSPECT_LOSSES = 2
"""From here on a trial runs alone, so that if it is the cause it takes no other with it."""

type Rows = Sequence[sa.Row[Any]]


def waiting_demands(connection: sa.Connection, only_job: int | None) -> list[Demand]:
    first = (
        sa.select(trials.c.position)
        .where(trials.c.job_id == demands.c.job_id, trials.c.class_id == demands.c.class_id)
        .where(WAITING)
        .order_by(trials.c.position)
        .limit(1)
        .scalar_subquery()
    )
    left = jobs.c.total - DONE
    wanted = sa.true() if only_job is None else jobs.c.id == only_job
    rows = connection.execute(
        sa.select(demands, jobs.c.project, jobs.c.priority, left.label("left"))
        .join(jobs)
        .where(first.is_not(None), wanted)
        .order_by(jobs.c.priority.desc(), jobs.c.id, first)
    ).all()
    if not rows:
        return []
    # A larger job asks for every device anyway.
    small = sa.select(demands.c.job_id).join(jobs).where(left <= TRIALS_IN_A_LEASE, wanted)
    usual = defaultdict[int, set[int]](set)
    query = sa.select(trials.c.job_id, trials.c.usual_device).distinct().where(HAS_USUAL_DEVICE)
    for job_id, device_id in connection.execute(query.where(trials.c.job_id.in_(small))):
        usual[job_id].add(device_id)
    return [
        Demand(x.job_id, x.class_id, x.project, x.priority, x.left, any_of, usual[x.job_id])
        for x in rows
        for any_of in (_labels_waited_for(connection, x) if x.labels else [ANY_DEVICE])
    ]


def _labels_waited_for(connection: sa.Connection, demand: sa.Row[Any]) -> Iterator[Any]:
    for group in demand.labels:
        waiting = sa.exists().where(_of(demand.job_id, demand.class_id), WAITING)
        if connection.scalar(sa.select(waiting.where(trials.c.recipe.in_(group["recipes"])))):
            yield group["any_of"]


def next_batches(
    connection: sa.Connection, job_id: int, devices: Sequence[FleetDevice], size: int | None
) -> Iterator[list[tuple[FleetDevice, Rows]]]:
    """For devices of one class. Lease what it yields before asking for more.

    A device that usually runs some of the trials gets those and no others.
    """
    class_id = devices[0].class_id
    this_demand = (demands.c.job_id == job_id) & (demands.c.class_id == class_id)
    groups = connection.scalar(sa.select(demands.c.labels).where(this_demand)) or []
    usual = sa.select(trials.c.usual_device).where(trials.c.job_id == job_id, HAS_USUAL_DEVICE)
    usual = usual.distinct().where(trials.c.usual_device.in_([x.id for x in devices]))
    with_own = set(connection.scalars(usual))

    def batches(
        takers: list[FleetDevice], barred: Sequence[int], most: int, *which: Any
    ) -> list[tuple[FleetDevice, Rows]]:
        query = sa.select(trials, cases.c.params, cases.c.implementation, cases.c.threads)
        query = query.join(cases).where(_of(job_id, class_id), *which)
        if barred:
            query = query.where(trials.c.recipe.not_in(barred))
        limit = most * len(takers)
        rows = connection.execute(query.order_by(trials.c.position).limit(limit)).all()
        if len(rows) == limit and rows[-1].pair == rows[-1].position:
            # A base goes nowhere without its head.
            rows = rows[:-1]
        return list(zip(takers, _dealt(rows, len(takers)), strict=False))

    others = defaultdict[tuple[int, ...], list[FleetDevice]](list)
    for device in devices:
        barred = tuple(
            x for y in groups if not fits(device.spec, y["any_of"]) for x in y["recipes"]
        )
        own = HAS_USUAL_DEVICE, trials.c.usual_device == device.id
        if device.id in with_own and (found := batches([device], barred, TRIALS_IN_A_LEASE, *own)):
            yield found
        else:
            others[barred].append(device)
    most = max(2, min(size or TRIALS_IN_A_LEASE, TRIALS_IN_A_LEASE))
    for barred, takers in others.items():
        if found := batches(takers, barred, most, WAITING):
            yield found


def _dealt(rows: Rows, count: int) -> list[Rows]:
    """At most `count` batches of about one size. The two sides of a pair stay together."""
    size = math.ceil(len(rows) / count)
    batches: list[Rows] = []
    filling: list[sa.Row[Any]] = []
    for _, group in groupby(rows, lambda x: x.position if x.pair is None else x.pair):
        sides = list(group)
        is_suspect = sides[0].losses >= _SUSPECT_LOSSES
        if not is_suspect and 0 < len(filling) < size:
            filling += sides
        elif len(batches) < count:
            batches.append(sides)
            filling = filling if is_suspect else sides
    return batches


def _of(job_id: int, class_id: int) -> sa.ColumnElement[bool]:
    return (trials.c.job_id == job_id) & (trials.c.class_id == class_id)
