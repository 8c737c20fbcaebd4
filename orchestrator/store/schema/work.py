"""Jobs, their queue and their results."""

from typing import Any

import sqlalchemy as sa

from benchyard.messages import STATUSES
from benchyard.orchestrator.store.schema.columns import (
    Id,
    Seconds,
    column,
    loosely_to,
    metadata,
    partial_index,
    row_id,
    to,
    uid,
)

FAULTY = sa.text("status IN ('wrong', 'failed', 'timeout')")
WAITING = sa.text("lease_id IS NULL")
HAS_USUAL_DEVICE = sa.text("lease_id IS NULL AND usual_device IS NOT NULL")


def _what_is_run() -> list[sa.Column[Any]]:
    """A result takes these over from its trial."""
    return [
        to("cases", "case_id"),
        to("revisions", "revision_id", null=True),
        column("recipe", sa.Integer),
        column("side", sa.Text, null=True),
        # The position of the base, on both sides of a pair.
        column("pair", sa.Integer, null=True),
        # The history that it enters: empty for the default branch's, null for none.
        column("history", sa.Text, null=True),
    ]


FROM_TRIAL = ("job_id", "position", "class_id", *(each.name for each in _what_is_run()))


jobs = sa.Table(
    "jobs",
    metadata,
    row_id(),
    *uid(),
    column("name", sa.Text, null=True),
    column("state", sa.Text, index=True),
    column("priority", sa.Integer),
    # An upload has none.
    column("request", sa.JSON(none_as_null=True), null=True),
    column("checkouts", sa.JSON),
    column("is_comparison", sa.Boolean),
    column("is_upload", sa.Boolean, default=False),
    # Jobs of one routine are expected to have the same cases, which is checked at `audit_at`.
    column("routine", sa.Text, null=True),
    column("audit_at", Seconds, null=True, index=True),
    loosely_to("schedules", "schedule_id", null=True, index=True),
    column("deadline", Seconds, null=True),
    column("thinned", sa.Boolean, default=False),
    # A repeated POST cannot make a second job, however the two race.
    column("idempotency_key", sa.Text, null=True, unique=True),
    column("total", sa.Integer),
    *(column(status, sa.Integer, default=0) for status in STATUSES),
    column("wait_seconds", sa.Double),
    column("waiting_since", Seconds),
    column("created_at", Seconds),
    column("started_at", Seconds, null=True),
    column("ended_at", Seconds, null=True),
    # A result that was counted twice aborts its transaction.
    sa.CheckConstraint(f"{' + '.join(STATUSES)} <= total", name="counts"),
    sa.Index(None, "project", "id"),
    sqlite_autoincrement=True,
)
# How to run each of a job's benchmarks.
recipes = sa.Table(
    "recipes",
    metadata,
    to("jobs", "job_id", primary_key=True),
    column("number", sa.Integer, primary_key=True),
    column("recipe", sa.JSON),
)
# The device classes that a job still has trials for.
demands = sa.Table(
    "demands",
    metadata,
    to("jobs", "job_id", primary_key=True),
    to("classes", "class_id", primary_key=True),
    # If the job asks for labels: a list of {recipes, any_of}, which covers all of its recipes.
    column("labels", sa.JSON(none_as_null=True), null=True),
)
leases = sa.Table(
    "leases",
    metadata,
    row_id(),
    # A device has one lease at a time.
    to("devices", "device_id", unique=True),
    to("jobs", "job_id"),
    column("holder", sa.Text),
    column("expires_at", Seconds),
    # The id fences off late writes, so it must never be given out again.
    sqlite_autoincrement=True,
)
# The queue: a row for each side of a trial, deleted in the transaction that stores its result.
trials = sa.Table(
    "trials",
    metadata,
    to("jobs", "job_id", primary_key=True),
    to("classes", "class_id", primary_key=True),
    column("position", sa.Integer, primary_key=True),
    *_what_is_run(),
    to("leases", "lease_id", null=True),
    column("losses", sa.Integer, default=0),
    # The device that its series last ran on, where its class has several.
    column("usual_device", Id, null=True),
    partial_index("ix_trials_leased", "lease_id", where=sa.text("lease_id IS NOT NULL")),
    partial_index("ix_trials_waiting", "job_id", "class_id", "position", where=WAITING),
    partial_index("ix_trials_usual", "job_id", "usual_device", "position", where=HAS_USUAL_DEVICE),
)
dispatcher = sa.Table(
    "dispatcher",
    metadata,
    column("id", sa.Integer, primary_key=True, autoincrement=False),
    column("holder", sa.Text),
    column("node_key", sa.Text),
    column("expires_at", Seconds),
    # How to join its Ray cluster, once that is up.
    column("cluster", sa.JSON(none_as_null=True), null=True),
    # There is one dispatcher.
    sa.CheckConstraint("id = 1", name="single"),
)
# On PostgreSQL only, where the service that takes a snapshot in may not be the one that dispatches.
snapshot_parts = sa.Table(
    "snapshot_parts",
    metadata,
    column("snapshot", sa.Text, primary_key=True),
    column("number", sa.Integer, primary_key=True),
    column("content", sa.LargeBinary),
    column("stored_at", Seconds),
)

results = sa.Table(
    "results",
    metadata,
    row_id(),
    # The wide columns are first, since PostgreSQL pads before each one that follows a narrow one.
    to("jobs", "job_id"),
    to("classes", "class_id"),
    to("devices", "device_id", null=True),
    to("environments", "environment_id", null=True),
    column("measured_at", Seconds),
    *_what_is_run(),
    column("position", sa.Integer),
    column("status", sa.Text),
    column("error", sa.Text, null=True),
    column("checked", sa.Boolean, default=False),
    column("info", sa.JSON(none_as_null=True), null=True),
    column("log", sa.Text, null=True),
    # Each side of a trial has one result.
    sa.UniqueConstraint("job_id", "position"),
    sa.Index(None, "job_id", "id"),
    # Other results are found through their series.
    partial_index("ix_results_faults", "case_id", where=FAULTY),
    sqlite_autoincrement=True,
)
measurements = sa.Table(
    "measurements",
    metadata,
    to("results", "result_id", primary_key=True),
    to("series", "series_id", primary_key=True),
    column("value", sa.Double),
    column("low", sa.Double, null=True),
    column("high", sa.Double, null=True),
    column("best", sa.Double),
    column("best_index", sa.Integer),
    column("worst", sa.Double),
    column("worst_index", sa.Integer),
    column("samples", sa.LargeBinary),
    sa.Index(None, "series_id", "result_id"),
    sqlite_with_rowid=False,
)
judgements = sa.Table(
    "judgements",
    metadata,
    to("jobs", "job_id", primary_key=True),
    column("pair", sa.Integer, primary_key=True),
    column("verdict", sa.Text),
    *(column(name, sa.Double, null=True) for name in ("ratio", "low", "high")),
    column("pairs", sa.Integer),
    column("reason", sa.Text, null=True),
)
# The same upload or file is stored once.
uploads = sa.Table(
    "uploads",
    metadata,
    column("project", sa.Text, primary_key=True),
    column("digest", sa.LargeBinary, primary_key=True),
    to("jobs", "job_id", index=True),
)
