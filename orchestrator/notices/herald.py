"""Decides what is news, and puts it into the outbox."""

from collections.abc import Collection

from benchyard.models import AlertQuery
from benchyard.orchestrator.notices import messages
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.news import Night, Untold

_MOVERS = 100


def announce(store: Store, firings: Collection[int]) -> None:
    """Only these `firings` may get their digests, as their alerts have been considered."""
    # A muted alert is told of once its mute has expired.
    untold = [
        x
        for x in store.news.untold()
        if not (x.alert.muted and x.alert.state in ("open", "confirmed"))
    ]
    if untold:
        store.news.tell([(x.alert, _is_news(x)) for x in untold], messages.of_alerts)
    for night in store.news.undigested() if firings else ():
        if night.firing.id in firings:
            store.news.digest(night.firing, [] if night.repeats else [_digest(store, night)])


def _is_news(untold: Untold) -> bool:
    if untold.alert.state in ("open", "confirmed"):
        return untold.is_recent or untold.was_announced
    return untold.alert.state == "fixed" and untold.was_announced and not untold.alert.muted


def _digest(store: Store, night: Night) -> messages.Message:
    firing, schedule = night.firing, store.schedules.get(night.firing.schedule)
    not_ok, alerts, faster = [], [], []
    if firing.job:
        statuses = ("wrong", "failed", "timeout", "skipped", "cancelled")
        not_ok = [y for x in statuses for y in store.results.of_job(firing.job, 11, None, x).items]
        live = AlertQuery(project=schedule.project, state=["open", "confirmed"])
        since = store.jobs.get(firing.job).created_at
        alerts = [
            x
            for x in store.alerts.newest(live, 1000, None)
            if x.changed_at >= since and not x.muted
        ]
        movers = store.histories.movers(None, None, firing.job, _MOVERS)
        faster = [x for x in movers if not x.change.worse]
    return messages.digest(
        schedule.project, schedule.name, firing, night.before, not_ok, alerts, faster
    )
