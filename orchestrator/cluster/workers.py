"""Follows the nodes of the cluster as they come and go, and gives each device an actor."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Client
from pathlib import Path

import benchyard
from benchyard.errors import Unavailable
from benchyard.orchestrator.cluster.actors import Actor, RayWorker, WorkerLost
from benchyard.orchestrator.fleet import ClusterLost, FleetDevice
from benchyard.orchestrator.node import Offer
from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_LONGEST_PAUSE_SECONDS = 300


@dataclass
class _Member:
    """One start of Ray on a node. The same node comes back as another."""

    address: str
    new_actor: Callable[[], Actor]
    key: str | None = None
    node_id: int | None = None
    workers: list[RayWorker] = field(default_factory=list)
    gone: threading.Event = field(default_factory=threading.Event)

    def retire(self) -> None:
        self.gone.set()
        for worker in self.workers:
            worker.retire()


class RayWorkers:
    def __init__(self, yard: Yard, driver: Path, ray_node: str, own: Offer) -> None:
        self._yard, self._driver, self._lock = yard, driver, threading.Lock()
        self._own = _Member("this machine", partial(Actor, driver, ray_node))
        self._members = {ray_node: self._own}
        self._enrol(self._own, own)
        threading.Thread(target=self._follow, name="nodes", daemon=True).start()

    def present(self) -> Sequence[tuple[FleetDevice, RayWorker]]:
        members = [x for x in self._members.copy().values() if not x.gone.is_set()]
        return [(x.device, x) for member in members for x in member.workers if x.is_ready]

    @property
    def own_are_ready(self) -> bool:
        return all(worker.is_ready for worker in self._own.workers)

    def close(self) -> None:
        with self._lock:
            for member in self._members.values():
                member.retire()

    def _follow(self) -> None:
        with suppress(OSError, EOFError), Client(str(self._driver)) as link:
            link.send(None)
            while not self._own.gone.is_set():
                self._take_roll(link.recv())

    def _take_roll(self, alive: dict[str, str]) -> None:
        with self._lock:
            for ray_node in (
                alive.keys() - self._members.keys() if not self._own.gone.is_set() else ()
            ):
                member = _Member(alive[ray_node], partial(Actor, self._driver, ray_node))
                self._members[ray_node] = member
                threading.Thread(
                    target=self._adopt, args=(member,), name="node", daemon=True
                ).start()
            for ray_node in self._members.keys() - alive.keys():
                member = self._members.pop(ray_node)
                if member.node_id and not member.gone.is_set():
                    _log.info("the node at %s has left", member.address)
                    with suppress(Unavailable):
                        self._yard.store.devices.note_present([member.node_id], present=False)
                member.retire()

    def _adopt(self, member: _Member) -> None:
        pause, said = 1, None
        while not member.gone.is_set():
            try:
                self._meet(member)
                return
            except (WorkerLost, ClusterLost, Unavailable) as error:
                if str(error) != said and not member.gone.is_set():
                    _log.warning(
                        "the node at %s cannot join: %s", member.address, said := str(error)
                    )
            member.gone.wait(pause := min(2 * pause, _LONGEST_PAUSE_SECONDS))

    def _meet(self, member: _Member) -> None:
        actor = member.new_actor()
        if (version := actor.call("version")) != benchyard.__version__:
            raise WorkerLost(f"it has Benchyard {version}, and the service {benchyard.__version__}")
        offer: Offer = actor.call("offer")
        for other in self._members.copy().values():
            if other is not member and other.key == offer.key and _answers(other):
                refusal = (
                    f"the node at {other.address} has the same identity, as after copying a data "
                    "folder; delete the file `node` in one of the two, and start that one again"
                )
                actor.call("tell", f"Refused: {refusal}")
                raise WorkerLost(refusal)
        self._enrol(member, offer, actor)
        _log.info("the node %s at %s has joined", offer.name, member.address)

    def _enrol(self, member: _Member, offer: Offer, spare: Actor | None = None) -> None:
        yard = self._yard
        node = yard.store.devices.enrol(offer, serves=True)
        if spare:
            spare.call("tell", offer.greeting)
        with self._lock:
            if member.gone.is_set():
                return
            for earlier in (x for x in self._members.values() if x.key == offer.key):
                earlier.retire()
            member.key, member.node_id = offer.key, node.id
            for device in node.devices:
                worker = RayWorker(device, member.new_actor, yard.snapshot_file, self._wake)
                member.workers.append(worker)
                worker.start(spare)
                spare = None

    def _wake(self) -> None:
        self._yard.wake_dispatcher()


def _answers(member: _Member) -> bool:
    """Ray takes a while to give up on a node, which may have started again by then."""

    def ask() -> None:
        with suppress(WorkerLost, ClusterLost):
            member.new_actor().call("version")
            answered.set()

    answered = threading.Event()
    if not member.gone.is_set():
        (asking := threading.Thread(target=ask, daemon=True)).start()
        asking.join(5)
    return answered.is_set()
