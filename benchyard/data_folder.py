"""The folder that holds the default database, the admin token and the caches."""

import fcntl
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from benchyard.errors import BenchyardError


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = path / "cache"
        self.snapshots = path / "snapshots"
        self._token = path / "token"
        self._lock = path / "service.lock"

    def prepare(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise BenchyardError(
                f"cannot write to the data folder {self.path} ({error.strerror}); "
                "set BENCHYARD_DATA to another"
            ) from None

    def node_key(self) -> str:
        """Identifies this node in the database, whatever its host is called today."""
        return _secret_in(self.path / "node")

    def make_token(self) -> str:
        return _secret_in(self._token)

    def token(self) -> str | None:
        with suppress(OSError):
            return self._token.read_text().strip()
        return None

    @contextmanager
    def held_by_service(self) -> Iterator[IO[str]]:
        """The lock's file, in which the service writes its URL for the command line to find."""
        with self._lock.open("a+") as file:
            # A command that is looking for the service holds the lock for an instant.
            for _ in range(20):
                if try_lock(file, fcntl.LOCK_EX):
                    file.truncate(0)
                    yield file
                    return
                time.sleep(0.01)
            file.seek(0)
            raise BenchyardError(
                f"another service ({file.read() or 'starting'}) holds the data folder {self.path}"
            )

    def service_url(self) -> str | None:
        with suppress(OSError), self._lock.open() as file:
            if not try_lock(file, fcntl.LOCK_SH):
                return file.read() or None
        return None


def try_lock(file: IO[str], mode: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, mode | fcntl.LOCK_NB)
        return True
    return False


def _secret_in(path: Path) -> str:
    """Made on first use, readable by its owner alone, and never seen half written."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(24) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    if secret := path.read_text().strip():
        return secret
    raise BenchyardError(f"{path} is empty; delete it, and a new one will be made")
