"""The dispatcher's lease, which lets one service at a time dispatch."""

from typing import Any

import sqlalchemy as sa

from benchyard.models.cluster import Cluster
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.schema import dispatcher, leases

TERM_SECONDS = 10.0


class Leadership:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hold(
        self, holder: str, node_key: str, cluster: Cluster | None = None, term: float = TERM_SECONDS
    ) -> bool:
        """Take the lease or renew it. False while another service has it."""
        claim: dict[str, Any] = {"holder": holder, "node_key": node_key, "expires_at": NOW + term}
        claim["cluster"] = cluster and cluster.model_dump()
        with self._database.write(brisk=True) as connection:
            held = connection.scalar(
                upsert(connection, dispatcher)
                .values(id=1, **claim)
                .on_conflict_do_update(
                    index_elements=["id"],
                    set_=claim,
                    where=(dispatcher.c.holder == holder) | (dispatcher.c.expires_at <= NOW),
                )
                .returning(dispatcher.c.holder)
            )
        return held is not None

    def cluster(self) -> Cluster | None:
        """The one that the dispatcher works on, while there is a dispatcher."""
        query = sa.select(dispatcher.c.cluster).where(dispatcher.c.expires_at > NOW)
        with self._database.read() as connection:
            stored = connection.scalar(query)
        return Cluster(**stored) if stored else None

    def resign(self, holder: str) -> None:
        with self._database.write() as connection:
            connection.execute(dispatcher.delete().where(dispatcher.c.holder == holder))

    def depose(self, node_key: str) -> None:
        """End the leases of a killed service at once. Only for whoever holds that node's lock."""
        with self._database.write() as connection:
            dead = connection.scalar(
                dispatcher.delete()
                .where(dispatcher.c.node_key == node_key)
                .returning(dispatcher.c.holder)
            )
            if dead:
                connection.execute(
                    leases.update().where(leases.c.holder == dead).values(expires_at=0)
                )
