"""Which alert a change belongs to, and the state that follows from an alert's changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from benchyard.models.alert import LIVE, AlertKind, AlertState
from benchyard.orchestrator.history.findings import Found

_POINTS_TO_REOPEN = 2


@dataclass
class Group:
    id: int
    kind: AlertKind
    occasion: str
    state: AlertState
    held: bool
    cause: str | None
    changes: list[Found] = field(default_factory=list)

    def admits(self, change: Found) -> bool:
        """Once it is judged, only what the judgement would have covered."""
        if not (self.held or self.cause) or self.state == "fixed":
            return True
        return any(not x.recovered and not change.outgrows(x) for x in self.changes)


def home_of(change: Found, groups: Iterable[Group]) -> Group | None:
    """Noisy series place one change a point or two apart. Only a live alert takes those in."""
    near = None
    for group in (x for x in groups if x.kind == change.kind and x.admits(change)):
        if group.occasion == change.occasion:
            return group
        if near or group.state not in LIVE or not group.changes:
            continue
        is_alike = (group.changes[0].rule == "creep") == (change.rule == "creep")
        if is_alike and (
            group.occasion in change.window
            or all(change.occasion in other.window for other in group.changes)
        ):
            near = group
    return near


def lead(changes: Sequence[Found]) -> Found:
    """The one that says best where it happened."""
    return min(changes, key=sharpness)


def sharpness(change: Found) -> tuple[bool, bool, int, float]:
    return change.withdrawn, change.provisional, len(change.window), -change.size


def _belies_noise(change: Found) -> bool:
    return (
        not change.provisional and change.points >= (change.judged_points or 0) + _POINTS_TO_REOPEN
    )


def next_state(group: Group) -> AlertState:
    standing = [x for x in group.changes if not x.withdrawn]
    lasting = [x for x in standing if not x.recovered]
    if group.held:
        is_over = not lasting and any(x.recovered for x in standing or group.changes)
        return "fixed" if is_over and group.state in LIVE else group.state
    if lasting:
        # A re-run that found noise holds only until later points say otherwise.
        if group.cause == "noise" and group.state == "dismissed":
            return "open" if any(map(_belies_noise, lasting)) else "dismissed"
        return "provisional" if all(x.provisional for x in lasting) else "open"
    was_real = group.state in ("open", "fixed") and any(x.recovered for x in group.changes)
    return "fixed" if standing or was_real else "dismissed"
