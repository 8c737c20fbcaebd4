"""A service dispatches while it holds the dispatcher's lease, and stands by otherwise."""

import logging
import secrets
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

from benchyard.errors import Conflict, Unavailable
from benchyard.models.cluster import Cluster
from benchyard.orchestrator.cluster.joining import admit, this_joiner
from benchyard.orchestrator.cluster.membership import Membership
from benchyard.orchestrator.cluster.ray_node import Host, RayNode
from benchyard.orchestrator.cluster.workers import RayWorkers
from benchyard.orchestrator.dispatcher import Dispatcher
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings

_log = logging.getLogger(__name__)
_RENEW_SECONDS = 2.5
_LOOK_SECONDS = 0.5
_STARTING_LOOK_SECONDS = 0.02
_PAUSE_AFTER_A_FAILED_START = 3.0
_HANDING_BACK_SECONDS = 3.0


class Roles:
    def __init__(
        self, yard: Yard, host: Host, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self._yard, self._leadership = yard, yard.store.leadership
        self._host, self._settings, self._say = host, settings, say
        self._joiner, self._membership = this_joiner(settings), Membership(host, say)
        self._holder, self._renew_at = uuid.uuid4().hex, 0.0
        self._cluster: Cluster | None = None
        self._stopping = threading.Event()
        self._dispatcher: Dispatcher | None = None
        self._has_been_ready = self.is_ready = False

    def stop(self) -> None:
        self._stopping.set()
        if dispatcher := self._dispatcher:
            dispatcher.stop()

    def run(self) -> None:
        """Raises `Unavailable` if it could not get ready in the first place."""
        try:
            while not self._stopping.is_set():
                if self._holds(when_unknown=False):
                    self._lead_or_resign()
                else:
                    self._stand_by()
                    self._stopping.wait(_LOOK_SECONDS)
        finally:
            self._membership.leave()
            self._resign()

    def _holds(self, when_unknown: bool) -> bool:
        """Nobody else can take the lease while the database is out, nor do any harm without it."""
        self._renew_at = time.monotonic() + _RENEW_SECONDS
        try:
            return self._leadership.hold(self._holder, self._host.offer.key, self._cluster)
        except Unavailable:
            return when_unknown

    def _goes_on(self, pause: float) -> bool:
        if self._stopping.wait(pause):
            return False
        return time.monotonic() < self._renew_at or self._holds(when_unknown=True)

    def _resign(self) -> None:
        with suppress(Unavailable):
            self._leadership.resign(self._holder)

    def _stand_by(self) -> None:
        cluster = None
        with suppress(Unavailable):
            cluster = self._leadership.cluster()
        if cluster and not self.is_ready:
            self._say("Standing by, as another service dispatches")
            self._has_been_ready = self.is_ready = True
        try:
            if cluster and self._host.offer.inventory.devices:
                admit(self._joiner, cluster)
            self._membership.follow(cluster)
        except Conflict as obstacle:
            self._membership.leave(in_order=False)
            self._membership.say(f"This standby's devices get no work: {obstacle}")

    def _lead_or_resign(self) -> None:
        self._membership.leave(in_order=False)
        try:
            self._lead()
        except Unavailable as failure:
            if self._stopping.is_set():
                return
            if not self._has_been_ready:
                raise
            _log.warning("%s; starting it again", failure)
            if self._cluster is None:
                # Another service may fare better.
                self.is_ready = False
                self._resign()
                self._stopping.wait(_PAUSE_AFTER_A_FAILED_START)
        finally:
            self._cluster = None

    def _lead(self) -> None:
        head, stated = self._settings.ray_address, self._settings.ray_token
        token = stated.get_secret_value() if head and stated else secrets.token_hex()
        with closing(RayNode(self._host, token, head, drives=True)) as ray:
            while not (started := ray.started()):
                if not self._goes_on(_STARTING_LOOK_SECONDS):
                    return
            self._cluster = Cluster(
                address=started["head"],
                token=token,
                is_on_loopback=ray.is_on_loopback,
                dispatcher=self._joiner,
            )
            self._renew_at = 0.0
            own = started["node"], self._host.offer
            with closing(RayWorkers(self._yard, ray.folder.socket, *own)) as workers:
                self._dispatch(ray, workers)

    def _dispatch(self, ray: RayNode, workers: RayWorkers) -> None:
        self._dispatcher = dispatcher = Dispatcher(self._yard, workers, holder=self._holder)
        with ThreadPoolExecutor(1, "dispatcher") as thread:
            running, is_starting = thread.submit(dispatcher.run), True
            try:
                while self._goes_on(_STARTING_LOOK_SECONDS if is_starting else _LOOK_SECONDS):
                    if ray.started() and running.done():
                        break
                    if is_starting and workers.own_are_ready:
                        is_starting, self._has_been_ready, self.is_ready = False, True, True
                        self._say(self._host.offer.greeting)
                else:
                    if not self._stopping.is_set():
                        self._say("Standing by, as another service has taken over")
            finally:
                dispatcher.stop()
                if wait([running], _HANDING_BACK_SECONDS).not_done:
                    # Which ends every call that is still under way.
                    ray.close()
        running.result()
