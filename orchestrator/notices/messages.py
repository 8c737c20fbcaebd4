"""What notices say."""

import uuid
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from benchyard.models import Alert, Firing, Moved, Result
from benchyard.models.wording import CAUSES, alert_facts, case_name, ratio_in_words

_LISTED = 10


class Message(BaseModel):
    """A webhook gets all of it, and Apprise the title and the text."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    event: Literal["digest", "alert", "test"]
    project: str | None
    title: str
    text: str
    data: dict[str, Any]


def of_alerts(alerts: Sequence[Alert]) -> list[Message]:
    """One for each, or one for all of a project's if they are many."""
    messages = []
    for project in dict.fromkeys(alert.project for alert in alerts):
        own = [alert for alert in alerts if alert.project == project]
        if len(own) > _LISTED:
            title, lines = f"{len(own)} alerts", _some([_in_brief(x) for x in own])
            messages.append(_message("alert", project, title, lines, alerts=own[:100]))
        else:
            messages += [
                _message(
                    "alert",
                    project,
                    f"Alert {x.id} is {x.state}: {x.title}",
                    _in_full(x),
                    alerts=[x],
                )
                for x in own
            ]
    return messages


def digest(
    project: str,
    name: str,
    firing: Firing,
    missed: Sequence[Firing],
    not_ok: Sequence[Result],
    alerts: Sequence[Alert],
    faster: Sequence[Moved],
) -> Message:
    counts = firing.counts
    lines = [
        f"Job {firing.job}: {counts.ok} of {counts.total} ok." if counts else f"{firing.reason}."
    ]
    sections = {
        "Missed, as no service was running": [f"{x.slot:%F %H:%M} UTC" for x in missed],
        "Slower or broken": [_in_brief(x) for x in alerts],
        "Faster": [
            f"{case_name(x.series)} ({_device(x)}): {ratio_in_words(x.change.ratio)[0]}"
            + (", on one point so far" if x.change.provisional else "")
            for x in faster
        ],
        "Did not run, or failed": [
            f"{case_name(x)} ({x.device.label}): {x.status}"
            + (f", {x.error.splitlines()[0][:200]}" if x.error else "")
            for x in not_ok
        ],
    }
    for heading, items in sections.items():
        total = counts.total - counts.ok if counts and heading.startswith("Did not") else len(items)
        lines += ["", f"{heading}:", *_some(items, total)] if items else []
    outcome = {"ran": "ran", "partial": "ran in part", "failed": "failed"}.get(
        firing.state, "was skipped"
    )
    title = f"{name} {outcome}" + (
        f", with {len(alerts)} new alerts" if alerts[1:] else ", with an alert" if alerts else ""
    )
    data = {"firing": firing, "missed": missed[:100], "alerts": alerts[:100], "faster": faster}
    return _message("digest", project, title, lines, schedule=name, **data)


def _message(
    event: Literal["digest", "alert"], project: str, title: str, lines: Sequence[str], **data: Any
) -> Message:
    return Message(
        event=event, project=project, title=f"[{project}] {title}", text="\n".join(lines), data=data
    )


def _in_brief(alert: Alert) -> str:
    found = f"; culprit {alert.culprit[:10]}" if alert.culprit else ""
    found = found or (f"; cause: {CAUSES[alert.cause]}" if alert.cause else "")
    return f"Alert {alert.id}, {alert.state}: {alert.title}{found}"


def _in_full(alert: Alert) -> list[str]:
    latest = (note.text for note in alert.notes[-1:])
    return [*alert_facts(alert), *latest, f"See: benchyard alerts {alert.id}"]


def _device(moved: Moved) -> str:
    return moved.series.device.label + (", simulated" if moved.series.device.simulated else "")


def _some(items: Sequence[str], total: int | None = None) -> list[str]:
    more = (total or len(items)) - _LISTED
    return [f"- {item}" for item in items[:_LISTED]] + ([f"- and {more} more"] if more > 0 else [])
