"""The scope that each call of the API needs. One that is not listed needs `admin`."""

from fastapi import Request

from benchyard.api.auth import caller_of
from benchyard.models.access import Scope

_CALLS: dict[Scope, str] = {
    "read": """
        list_jobs get_job list_results get_result get_comparison follow_job get_report export
        list_series get_series list_points list_changes compare list_edits
        list_alerts get_alert list_mutes list_bisections get_bisection
        list_schedules get_schedule preview_schedule list_firings
        list_projects get_project list_devices list_benchmarks
    """,
    "write": """
        upload_results import_file triage_alert add_mute end_mute
        rename_series join_series exclude_result undo_edit
    """,
    "run": """
        submit_job cancel_job add_snapshot start_bisection cancel_bisection
        add_schedule change_schedule delete_schedule run_schedule
    """,
    "worker": "join_cluster",
}
NEEDED: dict[str, Scope] = {name: x for x, names in _CALLS.items() for name in names.split()}


async def require_scope(request: Request) -> None:
    caller = caller_of(request)
    assert caller, "the gate lets no stranger this far"
    caller.require(NEEDED.get(request.scope["route"].name, "admin"))
