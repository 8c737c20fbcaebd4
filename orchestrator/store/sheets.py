"""Reading a whole job at once, as little of it as a page needs."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic_core import from_json

from benchyard.orchestrator.plan import Case
from benchyard.orchestrator.sheet import Fault, Row
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.results import device_of_class
from benchyard.orchestrator.store.schema import cases, classes, measurements, results, series

_RESULTS_FOR_NAMES = 200
_LOG_CHARACTERS = 4000
_NO_NUMBER = (None, None, None, "", "lower", False)


def spread(ids: Sequence[int]) -> Sequence[int]:
    """Enough of a job's results to learn their names from."""
    # An odd step does not fall in with sides or devices that alternate.
    return ids[:: len(ids) // _RESULTS_FOR_NAMES | 1]


class Sheets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def metrics(self, job_id: int) -> list[str]:
        """Of a spread of its results. `time` is first."""
        some = spread(self.ids(job_id, "ok"))
        with self._database.read() as connection:
            query = sa.select(series.c.metric).join_from(measurements, series).distinct()
            names = connection.scalars(query.where(measurements.c.result_id.in_(some)))
            return sorted(names, key=lambda name: (name != "time", name))

    def ids(self, job_id: int, status: str | None) -> Sequence[int]:
        """In the order of the plan."""
        query = sa.select(results.c.id).where(results.c.job_id == job_id)
        query = query.where(results.c.status == status) if status else query
        with self._database.read() as connection:
            return connection.scalars(query.order_by(results.c.position)).all()

    def one_for_each_class(self, job_id: int) -> Sequence[int]:
        query = sa.select(sa.func.min(results.c.id)).where(results.c.job_id == job_id)
        with self._database.read() as connection:
            return connection.scalars(query.group_by(results.c.class_id)).all()

    def rows(self, job_id: int, metric: str, only: Sequence[int] | None = None) -> list[Row]:
        """In the order of the plan."""
        own = results.c.job_id == job_id if only is None else results.c.id.in_(only)
        described = sa.select(
            *results.c["id", "status", "side"],
            # The driver's own parsing of JSON would take longer than all the rest.
            *(cases.c.benchmark, sa.cast(cases.c.params, sa.Text)),
            *(*cases.c["implementation", "threads"], results.c.class_id),
        ).join_from(results, cases)
        measured = sa.select(
            *measurements.c["result_id", "value", "low", "high"],
            *series.c["unit", "better", "estimated"],
        ).select_from(results.join(measurements).join(series))
        with self._database.read() as connection:
            rows = connection.execute(described.where(own).order_by(results.c.position)).all()
            found = connection.execute(measured.where(own, series.c.metric == metric)).all()
            used = classes.select().where(classes.c.id.in_({row[-1] for row in rows}))
            device = {x.id: device_of_class(x) for x in connection.execute(used)}
        numbers = {x[0]: x[1:] for x in found}
        return [
            Row._make(
                (x[:4] + (from_json(x[4]), x[5], x[6], device[x[7]]))  # noqa: RUF005
                + numbers.get(x[0], _NO_NUMBER)
            )
            for x in rows
        ]

    def faults(self, job_id: int, limit: int) -> list[Fault]:
        """Skips last, and otherwise the most frequent first."""
        query = (
            sa.select(results.c.status, results.c.error, sa.func.count(), sa.func.min(results.c.id))
            .where(results.c.job_id == job_id, results.c.status.not_in(("ok", "cancelled")))
            .group_by(results.c.status, results.c.error)
            .order_by(results.c.status == "skipped", sa.func.count().desc(), results.c.error)
        )
        with self._database.read() as connection:
            groups = connection.execute(query.limit(limit)).all()
            firsts = results.c.id.in_([x[3] for x in groups])
            examples = sa.select(*results.c["id", "log"], *cases.c[Case._fields])
            example = {
                x.id: (Case._make(x[2:]), x.log and x.log[-_LOG_CHARACTERS:])
                for x in connection.execute(examples.join_from(results, cases).where(firsts))
            }
        return [Fault._make((*x, *example[x[3]])) for x in groups]
