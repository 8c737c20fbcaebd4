"""One module for each resource."""

from benchyard.api.routes import (
    access,
    alerts,
    bisections,
    fleet,
    history,
    jobs,
    nodes,
    notices,
    projects,
    schedules,
    snapshots,
    transfers,
)

ROUTERS = [
    module.router
    for module in (
        jobs,
        snapshots,
        transfers,
        history,
        alerts,
        schedules,
        bisections,
        notices,
        projects,
        fleet,
        nodes,
        access,
    )
]
"""Those under /api/v1."""
