"""`alerts` and `mute`."""

from collections.abc import Mapping
from typing import Any

from benchyard.cli.backend import backend
from benchyard.cli.options import given
from benchyard.cli.output import harmless, print_json, print_table
from benchyard.cli.times import read_time, shown_time
from benchyard.models import Alert, AlertQuery, Moved, MuteRequest, Page, Triage
from benchyard.models.alert import LIVE
from benchyard.models.wording import (
    alert_facts,
    case_name,
    commit_range,
    quantity,
    ratio_in_words,
)


def list_alerts(project: str | None, state: str | None, every: bool, as_json: bool) -> None:
    states = state.split(",") if state else None if every else LIVE
    with backend() as yard:
        alerts = yard.alerts(AlertQuery.read({"project": project, "state": states}))
    if as_json:
        print_json(Page(items=alerts))
    elif not alerts:
        print("No alerts." if every or state else "No open alerts.")
    else:
        print_table(
            ("id", "project", "branch", "state", "rule", "commits", "culprit", "what"),
            (
                (
                    *(x.id, x.project, x.branch, _state(x), x.rule),
                    *(commit_range(x.good, x.bad), x.culprit and x.culprit[:10], x.title),
                )
                for x in alerts
            ),
        )


def show(
    alert_id: int,
    state: str | None,
    note: str | None,
    reason: str | None,
    until: str | None,
    as_json: bool,
) -> None:
    muting = given(reason=reason, until=until and read_time("until", until))
    triage = given(state=state, note=note, mute=muting or None)
    with backend() as yard:
        alert = yard.triage(alert_id, Triage.read(triage)) if triage else yard.alert(alert_id)
    if as_json:
        print_json(alert)
        return
    lines = [f"Alert {alert.id}: {alert.title}", f"State: {_state(alert)}", *alert_facts(alert)]
    if muted := alert.muted:
        lines.append(f"Muted: until {shown_time(muted.until)}, by mute {muted.id}: {muted.reason}")
    print(harmless("\n".join(lines)), end="\n\n")
    print_table(
        ("series", "case", "device", "metric", "before", "after", "change", "result", "now"),
        map(_row, alert.changes),
    )
    for each in alert.notes:
        print(harmless(f"\n{shown_time(each.created_at)}  {each.text}"))


def mute(
    project: str | None,
    request: Mapping[str, str | None],
    until: str | None,
    end: int | None,
    as_json: bool,
) -> None:
    stated = given(**request, until=until and read_time("until", until))
    with backend() as yard:
        if end:
            yard.unmute(end)
        if stated:
            yard.mute(MuteRequest.read(stated | {"project": project or "default"}))
        mutes = yard.mutes(project)
    if as_json:
        print_json(Page(items=mutes))
    elif not mutes:
        print("Nothing is muted.")
    else:
        print_table(
            ("id", "project", "benchmark", "metric", "rule", "alert", "until", "reason"),
            (
                (
                    x.id,
                    x.project,
                    x.benchmark,
                    x.metric,
                    x.rule,
                    x.alert,
                    shown_time(x.until),
                    x.reason,
                )
                for x in mutes
            ),
        )


def _state(alert: Alert) -> str:
    return f"{alert.state}, muted" if alert.muted else alert.state


def _row(moved: Moved) -> tuple[Any, ...]:
    series, change = moved.series, moved.change
    levels = (x if x is None else quantity(x, series.unit) for x in (change.before, change.after))
    device = series.device.label + (" (simulated)" if series.device.simulated else "")
    return (
        *(series.id, case_name(series), device, series.metric, *levels),
        *(ratio_in_words(change.ratio)[0], change.result),
        "recovered" if change.recovered else None,
    )
