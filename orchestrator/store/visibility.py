"""A token that is limited to some projects finds no row of the others, by whatever way it asks."""

import sqlalchemy as sa

from benchyard.orchestrator.access.grant import current
from benchyard.orchestrator.store.schema import jobs


def visible(table: sa.Table) -> tuple[sa.ColumnElement[bool], ...]:
    """Conditions on a table that has a `project` or a `job_id`. Mostly there are none."""
    if not (projects := current().projects):
        return ()
    if "project" in table.c:
        return (table.c.project.in_(projects),)
    owners = jobs.alias()
    return (sa.exists().where(owners.c.id == table.c.job_id, owners.c.project.in_(projects)),)
