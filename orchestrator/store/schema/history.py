"""What is known about series, and what people have said of it."""

import sqlalchemy as sa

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

BEHIND = sa.text("behind")

projects = sa.Table(
    "projects",
    metadata,
    column("project", sa.Text, primary_key=True),
    column("repository", sa.Text, null=True),
    column("repository_branch", sa.Text, null=True),
    column("default_branch", sa.Text, null=True),
    column("watched", sa.JSON, default=[]),
    column("allowed", sa.JSON(none_as_null=True), null=True),
    column("keep_samples_days", sa.Integer, null=True),
)
commits = sa.Table(
    "commits",
    metadata,
    column("project", sa.Text, primary_key=True),
    column("commit", sa.Text, primary_key=True),
    # The length of its line of first parents. Null until git has been found to know it.
    column("depth", sa.Integer, null=True),
    column("time", Seconds, null=True),
)
# A series on one branch. Whatever changes its points counts an edit, and so puts it behind.
tracks = sa.Table(
    "tracks",
    metadata,
    to("series", "series_id", primary_key=True),
    column("branch", sa.Text, primary_key=True),
    column("edits", sa.Integer),
    column("analysed", sa.Integer, default=0),
    # `edits > analysed`. Were that the index's condition, PostgreSQL could update no row in place.
    column("behind", sa.Boolean),
    column("noise", sa.JSON(none_as_null=True), null=True),
    partial_index("ix_tracks_behind", "series_id", where=BEHIND),
)
# A series' points up to the result `last_id`, for reading at once. Any row may be deleted.
packs = sa.Table(
    "packs",
    metadata,
    to("series", "series_id", primary_key=True, autoincrement=False),
    column("last_id", Id),
    column("points", sa.LargeBinary),
)
alerts = sa.Table(
    "alerts",
    metadata,
    row_id(),
    *uid(),
    column("branch", sa.Text),
    column("kind", sa.Text),
    column("occasion", sa.Text),
    column("state", sa.Text, index=True),
    # A person or a re-run has set the state. From then on only recovery changes it.
    column("held", sa.Boolean, default=False),
    # What a re-run found.
    column("cause", sa.Text, null=True),
    # The state in which it was last considered for a re-run, and what people were last told.
    column("examined", sa.Text, default=""),
    column("told", sa.Text, default=""),
    column("announced", sa.Boolean, default=False),
    column("opened_at", Seconds),
    column("changed_at", Seconds),
    sqlite_autoincrement=True,
)
changes = sa.Table(
    "changes",
    metadata,
    row_id(),
    to("series", "series_id"),
    column("branch", sa.Text),
    column("rule", sa.Text),
    loosely_to("results", "result_id"),
    loosely_to("results", "previous_id"),
    # Two results that are surely on either side of it, where the two above may be not.
    loosely_to("results", "good_id", null=True),
    loosely_to("results", "bad_id", null=True),
    # The commit or job at which it happened, and all those at which it may have.
    column("occasion", sa.Text),
    column("window", sa.JSON),
    column("before", sa.Double, null=True),
    column("after", sa.Double, null=True),
    *(column(name, sa.Boolean) for name in ("worse", "provisional", "recovered", "recent")),
    # How many points stand at the new level, up to a few dozen.
    column("points", sa.Integer, default=0),
    # `after` and `points` when a person or a re-run judged it, which covers only that much.
    column("judged_after", sa.Double, null=True),
    column("judged_points", sa.Integer, null=True),
    # It is found no longer, and stays as its alert's evidence.
    column("withdrawn", sa.Boolean),
    to("alerts", "alert_id", null=True, index=True),
    sa.Index(None, "series_id", "branch"),
    info={"known_by": ("series_id", "branch", "rule", "result_id", "alert_id")},
)
notes = sa.Table(
    "notes",
    metadata,
    row_id(),
    *uid(),
    to("alerts", "alert_id", index=True),
    column("text", sa.Text),
    column("automatic", sa.Boolean),
    column("created_at", Seconds),
)
mutes = sa.Table(
    "mutes",
    metadata,
    row_id(),
    *uid(),
    to("alerts", "alert_id", null=True),
    *(column(name, sa.Text, null=True) for name in ("benchmark", "metric", "rule")),
    column("reason", sa.Text),
    column("until", Seconds),
    sqlite_autoincrement=True,
)
edits = sa.Table(
    "edits",
    metadata,
    row_id(),
    *uid(),
    column("kind", sa.Text),
    to("series", "series_id", null=True),
    to("series", "into_id", null=True),
    loosely_to("results", "result_id", null=True),
    column("reason", sa.Text),
    column("created_at", Seconds),
    column("undone_at", Seconds, null=True),
    sqlite_autoincrement=True,
)
