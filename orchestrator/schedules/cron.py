"""When a cron expression fires."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from benchyard.errors import InvalidInput
from benchyard.models import Preview
from benchyard.spelling import unknown

_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@nightly": "0 2 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@cache
def _zones() -> dict[str, str]:
    """`localtime` would mean something else on each machine."""
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


class Cron:
    def __init__(self, expression: str, timezone: str) -> None:
        if (name := _zones().get(timezone.strip().lower())) is None:
            raise InvalidInput(("timezone", _unknown_zone(timezone)))
        self.zone, text = ZoneInfo(name), expression.strip().lower()
        if text.startswith("@") and text not in _WORDS:
            raise InvalidInput(("cron", unknown("word", text, _WORDS)))
        self._fields = _WORDS.get(text, text)
        if len(self._fields.split()) != 5:
            raise InvalidInput(("cron", "must have five fields: minute, hour, day, month, weekday"))
        try:
            first = next(self.after(datetime.now(UTC)), None)
        except CronSimError as error:
            raise InvalidInput(("cron", f"{error}: it is out of range, or never comes")) from None
        if first is None:
            raise InvalidInput(("cron", "it never fires"))

    def __str__(self) -> str:
        return f"{CronSim(self._fields, datetime.now(UTC)).explain()} ({self.zone})"

    def preview(self, after: datetime | None, count: int) -> Preview:
        slots = islice(self.after(after or datetime.now(UTC)), count)
        return Preview(items=list(slots), explanation=str(self))

    def after(self, time: datetime) -> Iterator[datetime]:
        """In UTC. A time that the clocks skip fires just after, and a repeated one the first time.

        CronSim does that only for fixed hours and minutes, so here it sees no zone.
        """
        for wall in CronSim(self._fields, self._wall(time)):
            exists = wall
            while self._wall(slot := exists.replace(tzinfo=self.zone).astimezone(UTC)) != exists:
                exists += timedelta(minutes=1)
            if slot > time:
                yield (time := slot)

    def _wall(self, time: datetime) -> datetime:
        return time.astimezone(self.zone).replace(tzinfo=None, fold=0)


def _unknown_zone(name: str) -> str:
    endings = [
        x for key, x in _zones().items() if key.endswith(f"/{name.lower().replace(' ', '_')}")
    ]
    near = endings or [_zones()[x] for x in get_close_matches(name.lower(), _zones(), n=1)]
    hint = f"did you mean {near[0]!r}?" if near else "give a name such as Europe/Berlin"
    return f"unknown time zone {name[:80]!r}; {hint}"
