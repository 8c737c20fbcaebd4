"""Archives of users' files, kept under their SHA-256 in the data folder."""

import hashlib
import os
import tarfile
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import IO

from benchyard.errors import InvalidInput

_KEPT_BYTES = 4 * 2**30
_FRESH_SECONDS = 3600
"""A new snapshot is kept for at least this long, as its job has yet to be posted."""


def store_snapshot(folder: Path, archive: IO[bytes]) -> str:
    archive.seek(0)
    try:
        with tarfile.open(fileobj=archive, mode="r:") as members:
            members.getmembers()
    except tarfile.TarError as error:
        raise InvalidInput(
            ("", f"a snapshot must be a whole, uncompressed tar archive: {error}")
        ) from None
    archive.seek(0)
    folder.mkdir(exist_ok=True)
    digest = hashlib.sha256()
    with tempfile.NamedTemporaryFile(dir=folder, prefix="partial-", delete=False) as draft:
        while chunk := archive.read(2**20):
            digest.update(chunk)
            draft.write(chunk)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(folder / digest.hexdigest())
    return digest.hexdigest()


def trim_snapshots(folder: Path, needed: Collection[str]) -> None:
    """The oldest go first, but none that a job still needs."""
    total = 0
    files = [(path, path.stat()) for path in folder.iterdir() if path.exists()]
    for path, facts in sorted(files, key=lambda each: -each[1].st_mtime):
        total += facts.st_size
        is_old = facts.st_mtime < time.time() - _FRESH_SECONDS
        if total > _KEPT_BYTES and is_old and path.name not in needed:
            path.unlink(missing_ok=True)
