"""Nodes and their devices."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.messages import DeviceSpec
from benchyard.models import Device
from benchyard.orchestrator.fleet import DeviceClass, FleetDevice
from benchyard.orchestrator.node import Node, Offer
from benchyard.orchestrator.store.database import NOW, Database, as_time
from benchyard.orchestrator.store.interning import intern, upsert
from benchyard.orchestrator.store.progress import storable
from benchyard.orchestrator.store.schema import classes, devices, leases, nodes
from benchyard.workers.devices.discovery import Gap, Inventory

AWAY_SECONDS = 15
FORGOTTEN_SECONDS = 7 * 86_400
MOST_FAULTS = 5
"""In a row. One more than a single trial can cause before it fails."""
_FIRST_QUARANTINE_SECONDS, _LONGEST_QUARANTINE_SECONDS = 60, 3600

_QUARANTINED = sa.func.coalesce(devices.c.quarantined_until, 0) > NOW
_NO_FAULTS = {"faults": 0, "fault": None, "quarantined_until": None}
_AWAY = nodes.c.seen_at < NOW - AWAY_SECONDS
_LEASED = sa.exists().where(leases.c.device_id == devices.c.id)
AVAILABLE = ~devices.c.drain & ~_QUARANTINED & ~_LEASED
_STATE = sa.case(
    (_AWAY, "away"),
    (devices.c.drain & _LEASED, "draining"),
    (devices.c.drain, "drained"),
    (_LEASED, "busy"),
    (_QUARANTINED, "quarantined"),
    else_="idle",
).label("state")
_REMEMBERED = nodes.c.seen_at > NOW - FORGOTTEN_SECONDS
_SERVED = devices.c.served & _REMEMBERED
_DEVICES = (
    sa.select(devices, nodes.c.name.label("node"), _STATE)
    .select_from(devices.join(nodes))
    .order_by(devices.c.id)
)


class Devices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enrol(self, offer: Offer, serves: bool) -> Node:
        node_id, registered = self.register(offer.key, offer.name, offer.inventory, serves)
        return Node(node_id, offer.key, offer.inventory, registered)

    def register(
        self, key: str, name: str, inventory: Inventory, serves: bool
    ) -> tuple[int, list[FleetDevice]]:
        """The node's id and devices. Only a service says what a node has and no longer has."""
        seen = {"name": name, "seen_at": NOW}
        gaps = [asdict(gap) for gap in inventory.gaps]
        with self._database.write() as connection:
            insert = upsert(connection, nodes).values(key=key, gaps=gaps, **seen)
            changes = seen | ({"gaps": gaps} if serves else {})
            node = connection.execute(
                insert.on_conflict_do_update(index_elements=["key"], set_=changes).returning(
                    nodes.c.id
                )
            ).scalar_one()
            if serves:
                connection.execute(
                    devices.update().where(devices.c.node_id == node).values(served=False)
                )
            rows = [asdict(DeviceClass.of(spec)) for spec in inventory.devices]
            registered = []
            for spec, class_id in zip(
                inventory.devices, intern(connection, classes, rows), strict=True
            ):
                identity = {"node_id": node, "class_id": class_id, "slot": spec.index}
                present = {"spec": asdict(spec), "served": serves}
                insert = upsert(connection, devices).values(drain=False, **identity, **present)
                updated = insert.on_conflict_do_update(
                    index_elements=list(identity), set_=present if serves else identity
                )
                device_id = connection.execute(updated.returning(devices.c.id)).scalar_one()
                registered.append(FleetDevice(device_id, node, class_id, spec))
        return node, registered

    def note_present(self, node_ids: Collection[int], present: bool = True) -> None:
        seen_at = NOW if present else NOW - AWAY_SECONDS - 1
        with self._database.write(brisk=True) as connection:
            connection.execute(
                nodes.update().where(nodes.c.id.in_(node_ids)).values(seen_at=seen_at)
            )

    def note_fault(self, device_id: int, cause: str) -> None:
        """After a quarantine it gets one more lease. If that fails, the next is twice as long."""
        change = devices.update().where(devices.c.id == device_id)
        counted = change.values(faults=devices.c.faults + 1, fault=storable(cause))
        with self._database.write(brisk=True) as connection:
            faults = connection.execute(counted.returning(devices.c.faults)).scalar_one()
            if faults >= MOST_FAULTS:
                seconds = _FIRST_QUARANTINE_SECONDS * 2 ** (faults - MOST_FAULTS)
                until = NOW + min(seconds, _LONGEST_QUARANTINE_SECONDS)
                connection.execute(change.values(quarantined_until=until))

    def served(self) -> Inventory:
        """What a posted job can count on, devices that are away included."""
        with self._database.read() as connection:
            specs = connection.execute(_DEVICES.where(_SERVED))
            found = [DeviceSpec(**row.spec) for row in specs]
            gaps = connection.scalars(
                sa.select(nodes.c.gaps).where(
                    _REMEMBERED,
                    sa.exists().where(devices.c.node_id == nodes.c.id, devices.c.served),
                )
            )
            return Inventory(found, [Gap(**gap) for of_node in gaps for gap in of_node])

    def with_states(self, own: Sequence[FleetDevice]) -> list[FleetDevice]:
        query = sa.select(devices.c.id, _STATE).join_from(devices, nodes)
        with self._database.read() as connection:
            rows = connection.execute(query.where(devices.c.id.in_([x.id for x in own])))
            states = {row[0]: row[1] for row in rows}
        return [x if x.state == states[x.id] else replace(x, state=states[x.id]) for x in own]

    def by_id(self, ids: Collection[int]) -> dict[int, Device]:
        with self._database.read() as connection:
            return devices_by_id(connection, ids)

    def in_service(self, limit: int, after: int) -> list[Device]:
        with self._database.read() as connection:
            query = _DEVICES.where(_SERVED, devices.c.id > after).limit(limit)
            return [_device(row) for row in connection.execute(query)]

    def set_drain(self, device_id: int, drain: bool) -> Device:
        """Putting a device back to work also ends its quarantine."""
        change = {"drain": drain, **({} if drain else _NO_FAULTS)}
        with self._database.write() as connection:
            connection.execute(devices.update().where(devices.c.id == device_id).values(change))
            if found := devices_by_id(connection, {device_id}):
                return found[device_id]
        raise NotFound(f"there is no device {device_id}")

    def forget(self, device_id: int) -> None:
        """Jobs stop counting on it. It comes back if its node does."""
        with self._database.write() as connection:
            row = connection.execute(_DEVICES.where(_SERVED, devices.c.id == device_id)).first()
            if not row:
                raise NotFound(f"there is no device {device_id}")
            if row.state != "away":
                raise Conflict(f"device {device_id} is not away; stop its node, or drain it")
            connection.execute(
                devices.update().where(devices.c.id == device_id).values(served=False)
            )


def clear_faults(connection: sa.Connection, ids: Collection[int]) -> None:
    faulty = devices.update().where(devices.c.id.in_(ids), devices.c.faults > 0)
    connection.execute(faulty.values(_NO_FAULTS))


def devices_by_id(connection: sa.Connection, ids: Collection[int]) -> dict[int, Device]:
    rows = connection.execute(_DEVICES.where(devices.c.id.in_(ids)))
    return {row.id: _device(row) for row in rows}


def states_by_class(connection: sa.Connection) -> dict[int, set[str]]:
    states: dict[int, set[str]] = {}
    for row in connection.execute(_DEVICES.where(_REMEMBERED)):
        states.setdefault(row.class_id, set()).add(row.state)
    return states


def _device(row: sa.Row[Any]) -> Device:
    described = {
        key: row.spec[key] for key in ("name", "kind", "device_class", "engine", "simulated")
    }
    return Device(
        id=row.id,
        node=row.node,
        state=row.state,
        labels=row.spec.get("labels", {}),
        fault=row.fault,
        quarantined_until=as_time(row.quarantined_until) if row.state == "quarantined" else None,
        **described,
    )
