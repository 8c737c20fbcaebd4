"""The dispatcher's hold on the actor of one device."""

import logging
import pickle
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from benchyard.orchestrator.fleet import ClusterLost, FleetDevice, WorkerLeft
from benchyard.workers.batch import Progress, Trial
from benchyard.workers.sources.git import FETCH_SECONDS

_log = logging.getLogger(__name__)
# The longest that a sound worker stays in one call is a first fetch of a repository.
_ANSWER_SECONDS = FETCH_SECONDS + 60
_RETRY_SECONDS = 2
# Ray's object store is small, and many nodes may want a snapshot at once.
_PART_BYTES = 2**20


class WorkerLost(Exception):
    pass


class Actor:
    """An `Outpost` on a Ray node, by way of the driver. One call at a time."""

    def __init__(self, driver: Path, ray_node: str) -> None:
        try:
            self._link = Client(str(driver))
            self._link.send(ray_node)
        except OSError:
            raise ClusterLost("Ray stopped") from None

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            # If it could not start, the link has closed and the reason is waiting on it.
            with suppress(BrokenPipeError):
                self._link.send_bytes(pickle.dumps((method, arguments)))
            answer = self._link.recv() if self._link.poll(_ANSWER_SECONDS) else "it hung"
        except OSError, EOFError:
            raise ClusterLost("Ray stopped") from None
        worked, value = pickle.loads(answer) if isinstance(answer, bytes) else (False, answer)
        if not worked:
            raise value if isinstance(value, WorkerLeft) else WorkerLost(value)
        return value

    def close(self) -> None:
        self._link.close()


class RayWorker:
    """A `DeviceWorker` in an actor. One that fails is replaced, and gets no work until it is."""

    def __init__(
        self,
        device: FleetDevice,
        new_actor: Callable[[], Actor],
        snapshot: Callable[[str], Path | None],
        when_ready: Callable[[], None],
    ) -> None:
        self.device, self._new_actor = device, new_actor
        self._snapshot, self._when_ready = snapshot, when_ready
        self._actor: Actor | None = None
        """Whoever holds this worker keeps its actor alive."""
        self._retired, self._is_failing = threading.Event(), False

    @property
    def is_ready(self) -> bool:
        return self._actor is not None

    def start(self, spare: Actor | None = None) -> None:
        threading.Thread(target=self._start, args=(spare,), name="actor", daemon=True).start()

    def retire(self) -> None:
        self._retired.set()

    def begin(self, trials: Sequence[Trial]) -> None:
        try:
            self._call("get_ready")
        except WorkerLost:
            # While it was idle, as when its node was stopped.
            raise WorkerLeft from None
        recipes = {id(trial.recipe): trial.recipe for trial in trials}.values()
        builds = [x.build for x in recipes] + [y.build for x in recipes for y in x.surveys]
        if snapshots := {build.snapshot for build in builds if build and build.snapshot}:
            for name in self._call("lacking", snapshots):
                self._send(name)
        self._call("begin", trials)

    def advance(self) -> Progress:
        progress: Progress = self._call("advance")
        return progress

    def end(self) -> None:
        with suppress(WorkerLost, ClusterLost):
            self._call("end")
        if self._is_failing and self._actor:
            self._actor.close()
            self._actor, self._is_failing = None, False
            self.start()

    def _send(self, snapshot: str) -> None:
        """If we no longer have it either, its build says so."""
        if path := self._snapshot(snapshot):
            with path.open("rb") as archive:
                while part := archive.read(_PART_BYTES):
                    self._call("receive", part)
            self._call("receive", None)

    def _call(self, method: str, *arguments: Any) -> Any:
        if not self._actor or self._is_failing:
            raise WorkerLost("it has no actor")
        try:
            return self._actor.call(method, *arguments)
        except WorkerLost, ClusterLost:
            self._is_failing = True
            raise
        except WorkerLeft:
            # Its runners end first, which is what its node is waiting for.
            with suppress(WorkerLost, ClusterLost):
                self._actor.call("end")
            self._is_failing = True
            raise

    def _start(self, spare: Actor | None) -> None:
        while not self._retired.is_set():
            try:
                actor, spare = spare or self._new_actor(), None
                actor.call("open", self.device.spec)
            except (WorkerLost, WorkerLeft, ClusterLost) as error:
                _log.debug("device %d has no actor yet: %r", self.device.id, error)
                self._retired.wait(_RETRY_SECONDS)
            else:
                self._actor = actor
                self._when_ready()
                return
