"""Snapshots, for the services that share a PostgreSQL database. Each also has them as files."""

from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.schema import snapshot_parts as parts

_PART_BYTES = 4 * 2**20
_KEPT_SECONDS = 86_400


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, file: Path, needed: Collection[str]) -> None:
        """Those that are a day old go, unless they are needed."""
        with self._database.write() as connection, file.open("rb") as archive:
            if connection.dialect.name == "sqlite":
                return
            take_turn(connection, "snapshots")
            again = parts.update().where(parts.c.snapshot == file.name).values(stored_at=NOW)
            if not connection.execute(again).rowcount:
                insert = parts.insert().values(snapshot=file.name, stored_at=NOW)
                for number, content in enumerate(iter(lambda: archive.read(_PART_BYTES), b"")):
                    connection.execute(insert, {"number": number, "content": content})
            old = sa.select(parts.c.snapshot).where(parts.c.stored_at < NOW - _KEPT_SECONDS)
            connection.execute(
                parts.delete().where(parts.c.snapshot.in_(old), parts.c.snapshot.not_in(needed))
            )

    def parts(self, snapshot: str) -> Iterator[bytes]:
        query = sa.select(parts.c.content).where(parts.c.snapshot == snapshot)
        with self._database.snapshot() as connection:
            for number in count():
                if not (content := connection.scalar(query.where(parts.c.number == number))):
                    return
                yield content
