"""What was measured, and on what."""

import sqlalchemy as sa

from benchyard.orchestrator.store.schema.columns import (
    Seconds,
    column,
    interned,
    loosely_to,
    metadata,
    row_id,
    to,
)

classes = interned(
    "classes",
    column("name", sa.Text),
    column("kind", sa.Text),
    column("engine", sa.Text, null=True),
    column("simulated", sa.Boolean),
)
cases = interned(
    "cases",
    column("benchmark", sa.Text),
    column("params", sa.JSON),
    column("implementation", sa.Text),
    column("threads", sa.Integer),
    sa.Index(None, "benchmark", postgresql_using="hash"),
)
environments = interned("environments", column("facts", sa.JSON))
revisions = interned(
    "revisions",
    column("commit", sa.Text, null=True),
    column("branch", sa.Text, null=True),
    column("time", Seconds, null=True),
    column("dirty", sa.Boolean),
)
series = interned(
    "series",
    column("project", sa.Text),
    to("cases", "case_id"),
    to("classes", "class_id"),
    column("cache", sa.Text),
    column("metric", sa.Text),
    column("unit", sa.Text),
    column("better", sa.Text),
    column("estimated", sa.Boolean),
    # The series that it is joined to, through however many edits. No part of its identity.
    loosely_to("series", "root_id", null=True, index=True),
    sa.Index(None, "case_id"),
    sa.Index(None, "project", "metric"),
)

nodes = sa.Table(
    "nodes",
    metadata,
    row_id(),
    column("key", sa.Text, unique=True),
    column("name", sa.Text),
    column("gaps", sa.JSON),
    column("seen_at", Seconds),
)
devices = sa.Table(
    "devices",
    metadata,
    row_id(),
    to("nodes", "node_id"),
    to("classes", "class_id"),
    column("slot", sa.Integer),
    column("spec", sa.JSON),
    column("drain", sa.Boolean),
    # False if its service no longer has it, or only `benchyard run` has used it: nobody would run
    # a posted job there. The row stays for the results that name it.
    column("served", sa.Boolean),
    # Since it last finished a lease, and the cause of the last one.
    column("faults", sa.Integer, default=0),
    column("fault", sa.Text, null=True),
    column("quarantined_until", Seconds, null=True),
    sa.UniqueConstraint("node_id", "class_id", "slot"),
)
