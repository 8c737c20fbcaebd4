"""What an actor does on its node: the device worker, under that node's own settings."""

import fcntl
import os
import pickle
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import IO

import benchyard
from benchyard.data_folder import DataFolder
from benchyard.messages import DeviceSpec
from benchyard.orchestrator.cluster.folder import RayFolder, publish
from benchyard.orchestrator.fleet import WorkerLeft
from benchyard.orchestrator.node import Offer
from benchyard.orchestrator.snapshots import store_snapshot, trim_snapshots
from benchyard.settings import load_settings
from benchyard.workers.batch import Progress, Trial
from benchyard.workers.device_worker import DeviceWorker
from benchyard.workers.site import Site

_LEAST_FREE_BYTES = 16 * 2**20


class Outpost:
    def __init__(self) -> None:
        self._folder = RayFolder.inherited()
        self._batch = ExitStack()
        self._arriving: IO[bytes] | None = None

    def answer(self, call: bytes) -> bytes:
        """A pickled method name and arguments; then whether it worked, and its value or error."""
        try:
            method, arguments = pickle.loads(call)
            return pickle.dumps((True, getattr(self, method)(*arguments)))
        except WorkerLeft as error:
            return pickle.dumps((False, error))
        except Exception as error:
            return pickle.dumps((False, f"{type(error).__name__}: {error}"))

    def version(self) -> str:
        return benchyard.__version__

    def offer(self) -> Offer:
        if self._folder:
            offer: Offer = pickle.loads(self._folder.node.read_bytes())[0]
            return offer
        settings = load_settings()
        DataFolder(settings.data).prepare()
        return Offer.here(settings)

    def tell(self, verdict: str) -> None:
        if self._folder:
            publish(self._folder.verdict, verdict)

    def open(self, device: DeviceSpec) -> None:
        self._stay()
        self._worker = DeviceWorker(device, self._site)

    def get_ready(self) -> None:
        """A node that is leaving says so now, as it may be gone by the next call."""
        self.end()
        self._stay()

    def lacking(self, snapshots: Collection[str]) -> list[str]:
        absent = [x for x in snapshots if not (self._site.snapshots / x).exists()]
        for name in set(snapshots) - set(absent):
            # So that no other device's arrival evicts it before it is unpacked.
            os.utime(self._site.snapshots / name)
        return absent

    def receive(self, part: bytes | None) -> None:
        """The parts of a snapshot, and then None."""
        self._site.snapshots.mkdir(exist_ok=True)
        self._arriving = self._arriving or tempfile.TemporaryFile(dir=self._site.snapshots)  # noqa: SIM115
        if part is not None:
            self._arriving.write(part)
            return
        with self._arriving as archive:
            self._arriving = None
            trim_snapshots(self._site.snapshots, {store_snapshot(self._site.snapshots, archive)})

    def begin(self, trials: Sequence[Trial]) -> None:
        # Every trial that came here would fail, and faster than a sound node could take them.
        for place in (self._site.snapshots.parent, tempfile.gettempdir()):
            if shutil.disk_usage(place).free < _LEAST_FREE_BYTES:
                raise OSError(f"the disk of {place} is full")
        if self._folder:
            fcntl.flock(self._batch.enter_context(self._folder.busy.open("a")), fcntl.LOCK_SH)
        self._stay()
        self._worker.begin(trials)

    def advance(self) -> Progress:
        self._stay()
        return self._worker.advance()

    def end(self) -> None:
        with self._batch:
            self._worker.end()

    def _stay(self) -> None:
        if self._folder and self._folder.leaving.exists():
            raise WorkerLeft

    @cached_property
    def _site(self) -> Site:
        if self._folder:
            site: Site = pickle.loads(self._folder.node.read_bytes())[1]
            return site
        return Site.here(load_settings())
