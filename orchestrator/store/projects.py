"""Projects' settings and commits. A project exists from its first use."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.store.bulk import chunks
from benchyard.orchestrator.store.database import Database, take_turn
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.packs import forget_packs
from benchyard.orchestrator.store.schema import (
    commits,
    jobs,
    measurements,
    projects,
    results,
    revisions,
    series,
    trials,
)
from benchyard.orchestrator.store.tracks import put_behind, put_series_behind
from benchyard.orchestrator.store.visibility import visible

_NAMED = projects.select().where(projects.c.project == sa.bindparam("name"))
type Places = Callable[[Collection[str]], Mapping[str, tuple[int, float]]]


@dataclass(frozen=True)
class StoredProject:
    project: str
    repository: str | None = None
    repository_branch: str | None = None
    """The repository's default branch, when it was last seen."""
    default_branch: str | None = None
    watched: list[str] = field(default_factory=list)
    keep_samples_days: int | None = None
    allowed: dict[str, list[str]] | None = None

    def watches(self, history: str) -> bool:
        return not history or any(fnmatchcase(history, pattern) for pattern in self.watched)


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        query = sa.union(
            *(sa.select(x.c.project).where(*visible(x)).distinct() for x in (projects, jobs))
        )
        with self._database.read() as connection:
            return sorted(connection.scalars(query))

    def get(self, name: str) -> StoredProject:
        with self._database.read() as connection:
            return project_named(connection, name)

    def change(self, name: str, values: Mapping[str, Any]) -> None:
        with self._database.write() as connection:
            insert = upsert(connection, projects).values(project=name, **values)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=["project"], set_={"project": name, **values}
                )
            )
            if "watched" in values:
                put_series_behind(connection, series.c.project == name)

    def set_default_names(self, name: str, branches: Collection[str]) -> None:
        """Moves the results of named branches into the default history, or out of it."""
        named = sa.select(revisions.c.branch).where(revisions.c.branch.is_not(None))
        of_project = sa.select(jobs.c.id).where(jobs.c.project == name)
        with self._database.write() as connection:
            take_turn(connection, name)
            for table in (results, trials):
                branch = named.where(revisions.c.id == table.c.revision_id).scalar_subquery()
                history = sa.case((branch.in_(branches), ""), else_=branch)
                connection.execute(
                    table.update()
                    .where(table.c.job_id.in_(of_project), table.c.history != history)
                    .values(history=history)
                )
            forget_packs(connection, name)
            now_held = (
                sa.select(measurements.c.series_id, results.c.history)
                .join_from(results, measurements)
                .where(results.c.job_id.in_(of_project))
            )
            put_behind(connection, [(x[0], x[1]) for x in connection.execute(now_held.distinct())])
            put_series_behind(connection, series.c.project == name)

    def place_commits(self, name: str, new: Collection[str], places: Places) -> None:
        """Note the `new` commits, and ask git about all whose place is still unknown."""
        own = sa.select(commits.c.commit).where(commits.c.project == name)
        with self._database.read() as connection:
            waiting = set(connection.scalars(own.where(commits.c.depth.is_(None))))
            noted = (connection.scalars(own.where(commits.c.commit.in_(x))) for x in chunks(new))
            new = set(new).difference(*noted)
        found = places(waiting | new)
        rows = [
            {"project": name, "commit": commit, "depth": depth, "time": time}
            for commit in sorted(found.keys() | new)
            for depth, time in [found.get(commit, (None, None))]
        ]
        if not rows:
            return
        with self._database.write() as connection:
            insert = upsert(connection, commits)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=["project", "commit"],
                    set_={"depth": insert.excluded.depth, "time": insert.excluded.time},
                    where=commits.c.depth.is_(None),
                ),
                rows,
            )
            if not waiting.isdisjoint(found):
                put_series_behind(connection, series.c.project == name)

    def commits_measured(self, name: str) -> set[str]:
        query = (
            sa.select(revisions.c.commit)
            .select_from(jobs.join(results).join(revisions))
            .where(jobs.c.project == name, revisions.c.commit.is_not(None))
        )
        with self._database.read() as connection:
            return set(connection.scalars(query.distinct()))

    def reorder(self, name: str) -> None:
        with self._database.write() as connection:
            put_series_behind(connection, series.c.project == name)


def project_named(connection: sa.Connection, name: str) -> StoredProject:
    row = connection.execute(_NAMED, {"name": name}).first()
    return StoredProject(**row._asdict()) if row else StoredProject(name)
