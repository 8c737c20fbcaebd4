"""Firings of schedules, bisections and notices."""

import sqlalchemy as sa

from benchyard.orchestrator.store.schema.columns import (
    Seconds,
    column,
    loosely_to,
    metadata,
    row_id,
    to,
    uid,
)

schedules = sa.Table(
    "schedules",
    metadata,
    row_id(),
    *uid(),
    column("name", sa.Text),
    column("cron", sa.Text),
    column("timezone", sa.Text),
    column("job", sa.JSON),
    column("budget_seconds", sa.Double, null=True),
    column("follow_up_seconds", sa.Double),
    # Null while it is paused.
    column("next_at", Seconds, null=True),
    sa.UniqueConstraint("project", "name"),
    sqlite_autoincrement=True,
)
firings = sa.Table(
    "firings",
    metadata,
    row_id(),
    to("schedules", "schedule_id"),
    column("slot", Seconds),
    # starting, started, failed, missed or skipped. Once it has started, its job says the rest.
    column("state", sa.Text),
    column("reason", sa.Text, null=True),
    loosely_to("jobs", "job_id", null=True),
    column("digested", sa.Boolean, default=False, index=True),
    # A slot fires once, however many services there are.
    sa.UniqueConstraint("schedule_id", "slot"),
    sqlite_autoincrement=True,
)
bisections = sa.Table(
    "bisections",
    metadata,
    row_id(),
    *uid(),
    to("alerts", "alert_id", null=True, index=True),
    column("state", sa.Text, index=True),
    column("idempotency_key", sa.Text, null=True, unique=True),
    column("task", sa.JSON),
    column("standing", sa.JSON),
    column("created_at", Seconds),
    column("ended_at", Seconds, null=True),
    sqlite_autoincrement=True,
)
probes = sa.Table(
    "probes",
    metadata,
    to("bisections", "bisection_id", primary_key=True),
    # Two services cannot both take the next step.
    column("number", sa.Integer, primary_key=True),
    to("jobs", "job_id", index=True),
    column("question", sa.JSON),
    column("evidence", sa.JSON(none_as_null=True), null=True),
)
targets = sa.Table(
    "targets",
    metadata,
    row_id(),
    column("project", sa.Text, null=True),
    *(column(name, sa.Text) for name in ("name", "kind", "url")),
    column("secret", sa.Text, null=True),
    column("events", sa.JSON),
    sqlite_autoincrement=True,
)
# The outbox. A row is added in the transaction that notes that its news has been told.
notices = sa.Table(
    "notices",
    metadata,
    row_id(),
    to("targets", "target_id", index=True),
    column("message", sa.JSON),
    column("attempts", sa.Integer, default=0),
    # Null once it is delivered or abandoned.
    column("next_at", Seconds, null=True, index=True),
    column("error", sa.Text, null=True),
    column("created_at", Seconds),
    sqlite_autoincrement=True,
)
