"""One module for each part of the dashboard."""

from benchyard.api.dashboard.views import (
    alerts,
    compare,
    devices,
    history,
    jobs,
    new_job,
    overview,
    reference,
    results,
    schedules,
    signing_in,
)

# `/jobs/new` must be tried before `/jobs/{id}`.
ROUTERS = [
    module.router
    for module in (
        signing_in,
        overview,
        new_job,
        jobs,
        results,
        history,
        compare,
        alerts,
        schedules,
        devices,
        reference,
    )
]
