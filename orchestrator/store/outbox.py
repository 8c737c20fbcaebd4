"""Targets, and the notices that wait for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from benchyard.errors import NotFound
from benchyard.models import Notice, Target
from benchyard.orchestrator.notices.messages import Message
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.schema import notices, targets

_CLAIM_SECONDS = 120
_KEPT_SECONDS = 90 * 86_400


@dataclass(frozen=True)
class Delivery:
    id: int
    attempts: int
    """With this one."""
    message: Message
    kind: str
    url: str = field(repr=False)
    secret: str | None = field(repr=False)


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_target(self, values: Mapping[str, Any]) -> Target:
        """It takes the place of one that has the same URL and project."""
        same = (targets.c.url == values["url"]) & (targets.c.project == values["project"])
        with self._database.write() as connection:
            row = connection.execute(
                targets.update().where(same).values(values).returning(targets)
            ).first()
            return _target(
                row or connection.execute(targets.insert().returning(targets), values).one()
            )

    def targets(self) -> list[Target]:
        with self._database.read() as connection:
            return list(map(_target, connection.execute(targets.select().order_by(targets.c.id))))

    def remove_target(self, target_id: int) -> None:
        with self._database.write() as connection:
            connection.execute(notices.delete().where(notices.c.target_id == target_id))
            if not connection.execute(targets.delete().where(targets.c.id == target_id)).rowcount:
                raise NotFound(f"there is no target {target_id}")

    def post_to(self, target_id: int, message: Message, held_seconds: float) -> Delivery:
        """For the caller to deliver, as if it had claimed it."""
        with self._database.write() as connection:
            target = connection.execute(targets.select().where(targets.c.id == target_id)).first()
            if not target:
                raise NotFound(f"there is no target {target_id}")
            insert = notices.insert().values(
                target_id=target_id,
                message=message.model_dump(mode="json"),
                attempts=1,
                next_at=NOW + held_seconds,
                created_at=NOW,
            )
            notice_id = connection.execute(insert.returning(notices.c.id)).scalar_one()
        return Delivery(notice_id, 1, message, target.kind, target.url, target.secret)

    def claim(self, now: float) -> Delivery | None:
        """The oldest that is due. If its claimer dies, it is due again after a while."""
        query = (
            sa.select(*notices.c["id", "attempts", "message"], *targets.c["kind", "url", "secret"])
            .join_from(notices, targets)
            .where(notices.c.next_at <= now)
            .order_by(notices.c.next_at, notices.c.id)
        )
        with self._database.read() as connection:
            if not (row := connection.execute(query.limit(1)).first()):
                return None
        unclaimed = (notices.c.id == row.id) & (notices.c.attempts == row.attempts)
        claim = {"attempts": row.attempts + 1, "next_at": now + _CLAIM_SECONDS}
        with self._database.write() as connection:
            if not connection.execute(notices.update().where(unclaimed).values(claim)).rowcount:
                return None
        return Delivery(row.id, row.attempts + 1, Message(**row.message), *row[3:])

    def settle(self, notice_id: int, error: str | None, again_at: float | None) -> None:
        old = notices.c.next_at.is_(None) & (notices.c.created_at < NOW - _KEPT_SECONDS)
        with self._database.write() as connection:
            connection.execute(notices.delete().where(old))
            own = notices.update().where(notices.c.id == notice_id)
            connection.execute(own.values(error=error, next_at=again_at))

    def newest(self, limit: int, before: int | None) -> list[Notice]:
        query = notices.select().order_by(notices.c.id.desc()).limit(limit)
        with self._database.read() as connection:
            rows = connection.execute(query.where(notices.c.id < before) if before else query)
            return [
                Notice(
                    **x._asdict(),
                    target=x.target_id,
                    title=x.message["title"],
                    state="waiting" if x.next_at else "abandoned" if x.error else "delivered",
                )
                for x in rows
            ]


def post(connection: sa.Connection, messages: Sequence[Message]) -> None:
    """To every target that wants them."""
    rows = [
        {"target_id": target.id, "message": x.model_dump(mode="json")}
        for target in connection.execute(targets.select()).all()
        for x in messages
        if x.event in target.events and target.project in (None, x.project)
    ]
    if rows:
        connection.execute(notices.insert().values(next_at=NOW, created_at=NOW), rows)


def _target(row: sa.Row[Any]) -> Target:
    return Target.model_validate(row, from_attributes=True)
