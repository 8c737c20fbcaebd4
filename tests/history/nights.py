"""Made-up nightly uploads."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 1, 1, tzinfo=UTC)
BOX = {"kind": "cpu", "class": "box"}


def commit(night):
    return f"{night:04d}" * 10


def timed(name, seconds, **more):
    return {"benchmark": name, "metrics": {"time": {"unit": "s", "samples": [seconds]}}} | more


class Nights:
    def __init__(self, client):
        self.client, self.night, self._random = client, 0, random.Random(7)

    def add(self, *results, night=None, **more):
        if night is None:
            night, self.night = self.night, self.night + 1
        revision = {"commit": commit(night), "branch": "main", "time": START + timedelta(night)}
        upload = {"device": BOX, "revision": revision, "results": results}
        return self.client.upload(upload | more)

    def steady(self, count, noise=0.01, **levels):
        """Each keyword is a benchmark and its level. Gives the last job."""
        for _ in range(count):
            job = self.add(*(timed(x, self.noisy(level, noise)) for x, level in levels.items()))
        return job

    def noisy(self, level, noise=0.01):
        return level * (1 + self._random.uniform(-noise, noise))

    def series(self, benchmark, metric="time"):
        (found,) = self.client.series({"benchmark": benchmark, "metric": metric})
        return found

    def values(self, benchmark, branch=None):
        return [x.value for x in self.client.history(self.series(benchmark), branch)]

    def alert(self):
        (only,) = self.client.alerts()
        return only
