"""Whole SQLite databases as files."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_SIDE_FILES = ("-wal", "-shm")


def opened(path: Path, timeout: float = 60) -> closing[sqlite3.Connection]:
    """Unlike a plain `connect`, this never makes the file."""
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return closing(sqlite3.connect(uri, timeout=timeout, uri=True))


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """An empty file of mode 0600, which takes the place of `path` if the block ends well."""
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        (draft := Path(folder, "draft")).touch(0o600)
        yield draft
        with opened(draft) as database:
            # One file then holds everything, and can be read from a read-only folder.
            database.execute("PRAGMA journal_mode = DELETE")
        _flush(draft)
        draft.replace(path)
    _flush(path.parent)


def copy_file(source: Path, target: Path) -> None:
    """As of one moment, while others go on writing."""
    with opened(source) as original, opened(target) as copy:
        original.backup(copy)


def set_aside(path: Path, new: Path) -> None:
    """With its log, which SQLite would otherwise play into the next database of that name."""
    for ending in ("", *_SIDE_FILES):
        if (file := Path(f"{path}{ending}")).exists():
            file.chmod(0o600)
            file.rename(f"{new}{ending}")


def is_open_elsewhere(path: Path) -> bool:
    """In WAL mode even an idle connection holds a shared lock."""
    try:
        with opened(path, timeout=1) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
