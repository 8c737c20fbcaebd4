"""The tables. A change here needs a migration; a test proves that the two agree."""

from benchyard.orchestrator.store.schema.columns import metadata
from benchyard.orchestrator.store.schema.follow_up import (
    bisections,
    firings,
    notices,
    probes,
    schedules,
    targets,
)
from benchyard.orchestrator.store.schema.history import (
    BEHIND,
    alerts,
    changes,
    commits,
    edits,
    mutes,
    notes,
    projects,
    tracks,
)
from benchyard.orchestrator.store.schema.identities import (
    cases,
    classes,
    devices,
    environments,
    nodes,
    revisions,
    series,
)
from benchyard.orchestrator.store.schema.work import (
    FAULTY,
    FROM_TRIAL,
    demands,
    dispatcher,
    jobs,
    judgements,
    leases,
    measurements,
    recipes,
    results,
    trials,
    uploads,
)

REVISION = "0001"
"""The newest migration. A database that is there already opens without importing Alembic."""

__all__ = [
    "BEHIND",
    "FAULTY",
    "FROM_TRIAL",
    "REVISION",
    "alerts",
    "bisections",
    "cases",
    "changes",
    "classes",
    "commits",
    "demands",
    "devices",
    "dispatcher",
    "edits",
    "environments",
    "firings",
    "jobs",
    "judgements",
    "leases",
    "measurements",
    "metadata",
    "mutes",
    "nodes",
    "notes",
    "notices",
    "probes",
    "projects",
    "recipes",
    "results",
    "revisions",
    "schedules",
    "series",
    "targets",
    "tracks",
    "trials",
    "uploads",
]
