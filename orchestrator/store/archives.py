"""The full export: a SQLite database of our own schema, which migrations keep readable."""

from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from benchyard.errors import BenchyardError, InvalidInput
from benchyard.orchestrator.store.copying import copy_projects
from benchyard.orchestrator.store.database import Database, take_turn
from benchyard.orchestrator.store.schema import jobs

MAGIC = b"SQLite format 3\0"


class Archives:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write(self, path: Path, project: str | None) -> None:
        with (
            closing(_opened(path)) as archive,
            self._database.snapshot() as source,
            archive.write() as target,
        ):
            copy_projects(source, target, project)

    def read(self, path: Path, renamed: str | None) -> tuple[int, int]:
        """Gives its latest job, and how many of its results were there. It may upgrade the file."""
        size = path.stat().st_size
        try:
            with closing(_opened(path)) as archive, archive.snapshot() as source:
                # SQLite reads zeros in place of a missing end.
                if size % source.exec_driver_sql("PRAGMA page_size").scalar_one():
                    raise InvalidInput(("", "the export is cut short"))
                if (fault := source.exec_driver_sql("PRAGMA integrity_check").scalar()) != "ok":
                    raise InvalidInput(("", f"the export is damaged: {fault}"))
                projects = sorted(source.scalars(sa.select(jobs.c.project).distinct()))
                if not projects:
                    raise InvalidInput(("", "this database is no export, or one without a job"))
                if renamed and len(projects) > 1:
                    raise InvalidInput(
                        ("project", "this export has several, which keep their names")
                    )
                with self._database.write() as target:
                    for project in [renamed] if renamed else projects:
                        take_turn(target, project)
                    before = target.scalar(sa.select(sa.func.max(jobs.c.id))) or 0
                    latest = max(copy_projects(source, target, None, renamed).values())
                    total = target.scalar(sa.select(jobs.c.total).where(jobs.c.id == latest)) or 0
                    return latest, total if latest <= before else 0
        except (sa.exc.SQLAlchemyError, ValueError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise InvalidInput(("", f"the export is damaged: {cause}")) from None


def _opened(path: Path) -> Database:
    try:
        return Database(sa.URL.create("sqlite", database=str(path)))
    except BenchyardError as error:
        cause = str(error).partition(f"{path}: ")[2] or str(error)
        raise InvalidInput(("", f"the export is cut short or unusable: {cause}")) from None
