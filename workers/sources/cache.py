"""Folders that are built once, shared between processes, and evicted when they grow too large."""

import fcntl
import os
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from benchyard.data_folder import try_lock
from benchyard.workers.accounts import OWN, Account


class Cache:
    """An entry is a folder, and beside it a lock file that holds its size once it is complete.

    A separate account has a counterpart of each entry, which comes and goes with it.
    """

    def __init__(
        self, folder: Path, most_bytes: int, held: ExitStack, account: Account = OWN
    ) -> None:
        """What is used cannot be evicted, by any process, until `held` closes."""
        self._folder, self._most_bytes, self._held = folder, most_bytes, held
        self._account = account
        folder.mkdir(parents=True, exist_ok=True)

    def use[Step](
        self, name: str, fill: Callable[[Path], Generator[Step]]
    ) -> Generator[Step | None, None, Path]:
        """Yields what `fill` does, and None while another process is filling."""
        entry = self._folder / name
        lock = self._held.enter_context(entry.with_suffix(".lock").open("a+"))
        while not (
            try_lock(lock, fcntl.LOCK_SH) and _size_in(lock) is not None and self._exists(entry)
        ):
            if try_lock(lock, fcntl.LOCK_EX):
                self._remove(entry, lock)
                for account, part in self._parts(entry):
                    account.make(part)
                try:
                    yield from fill(entry)
                except BaseException:
                    self._remove(entry, lock)
                    fcntl.flock(lock, fcntl.LOCK_UN)
                    raise
                self._note_size(entry, lock)
            else:
                fcntl.flock(lock, fcntl.LOCK_UN)
                time.sleep(0.1)
                yield None
        os.utime(lock.fileno())
        return entry

    def measure_again(self, entry: Path) -> None:
        """For an entry that grows as it is used."""
        with entry.with_suffix(".lock").open("r+") as lock:
            self._note_size(entry, lock)

    def trim(self, spared_seconds: float = 0) -> None:
        """Evict what was used longest ago, and what a killed build left."""
        total = 0
        for path in sorted(self._folder.glob("*.lock"), key=lambda x: -x.stat().st_mtime):
            with path.open("a+") as lock:
                size = _size_in(lock)
                total += size or 0
                is_due = path.with_suffix("").exists() if size is None else total > self._most_bytes
                is_recent = time.time() - path.stat().st_mtime < spared_seconds
                if is_due and not is_recent and try_lock(lock, fcntl.LOCK_EX):
                    self._remove(path.with_suffix(""), lock)
                    total -= size or 0

    def _parts(self, entry: Path) -> list[tuple[Account, Path]]:
        return [(x, x.counterpart(entry)) for x in dict.fromkeys((self._account, OWN))]

    def _exists(self, entry: Path) -> bool:
        # Not `Path.exists`, which raises where a benchmark has closed a folder.
        return all(os.access(part, os.X_OK) for _, part in self._parts(entry))

    def _note_size(self, entry: Path, lock: IO[str]) -> None:
        size = sum(account.size(part) for account, part in self._parts(entry))
        # Of one width, so that it is never seen half written.
        lock.write(f"{size:20}")
        lock.flush()

    def _remove(self, entry: Path, lock: IO[str]) -> None:
        """The lock file stays: another process may have it open already."""
        if _size_in(lock) is not None:
            lock.truncate(0)
        for account, part in self._parts(entry):
            account.remove(part)


def _size_in(lock: IO[str]) -> int | None:
    text = os.pread(lock.fileno(), 32, 0)
    return int(text) if text else None
