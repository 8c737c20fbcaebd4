"""Steps that every change to a job's trials shares. Each runs under the job's row lock."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from benchyard.errors import NotFound
from benchyard.messages import STATUSES, Status
from benchyard.orchestrator.store.database import NOW
from benchyard.orchestrator.store.schema import FROM_TRIAL, demands, jobs, results, trials
from benchyard.orchestrator.store.visibility import visible

OUT_OF_BUDGET = "the sweep's time budget ran out before its turn"
UNDER_WAY = jobs.c.state.in_(("planning", "queued", "running"))
DONE = sum((jobs.c[status] for status in STATUSES), start=sa.literal(0))


def lock_job(connection: sa.Connection, job_id: int) -> sa.Row[Any, Any, Any]:
    """Writers to one job go in turn, so its results' ids rise in the order of their commits."""
    query = sa.select(jobs.c.project, jobs.c.state, jobs.c.schedule_id).where(
        jobs.c.id == job_id, *visible(jobs)
    )
    if job := connection.execute(query.with_for_update(key_share=True)).first():
        return job
    raise NotFound(f"there is no job {job_id}")


def end_trials(
    connection: sa.Connection,
    job_id: int,
    which: sa.ColumnElement[bool],
    status: Status,
    error: str | None,
    device_id: int | None = None,
) -> None:
    """Give trials a result without running them."""
    chosen = (trials.c.job_id == job_id) & which
    columns = {
        **{name: trials.c[name] for name in FROM_TRIAL},
        "device_id": sa.literal(device_id, sa.BigInteger),
        "status": sa.literal(status),
        "error": sa.literal(storable(error), sa.Text),
        "measured_at": NOW,
    }
    rows = sa.select(*columns.values()).where(chosen).order_by(trials.c.position)
    connection.execute(results.insert().from_select(list(columns), rows))
    ended = connection.execute(trials.delete().where(chosen)).rowcount
    count_results(connection, job_id, {status: ended})


def count_results(connection: sa.Connection, job_id: int, added: Mapping[Status, int]) -> None:
    """The job finishes with its last result."""
    this_job = jobs.update().where(jobs.c.id == job_id)
    if added:
        connection.execute(this_job.values({x: jobs.c[x] + count for x, count in added.items()}))
    left = sa.exists().where(trials.c.job_id == job_id, trials.c.class_id == demands.c.class_id)
    if connection.execute(demands.delete().where(demands.c.job_id == job_id, ~left)).rowcount:
        connection.execute(
            this_job.where(UNDER_WAY, jobs.c.total == DONE).values(state="finished", ended_at=NOW)
        )


def storable(text: str | None) -> str | None:
    """A benchmark can print anything, but PostgreSQL takes no NUL and UTF-8 no lone surrogate."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode() if text else None
