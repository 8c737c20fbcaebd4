"""A script: `trim_files.py BYTES FOLDER...` deletes the files read longest ago, down to that size.

For caches that make a file again when it is missing: compiled kernels and bytecode.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_IN_USE_SECONDS = 3600


def trim(most_bytes: int, folders: list[str]) -> None:
    files, inner = [], []
    for folder in folders:
        for parent, children, names in os.walk(folder, topdown=False):
            inner += [Path(parent, name) for name in children]
            for name in names:
                with suppress(FileNotFoundError):
                    facts = (path := Path(parent, name)).lstat()
                    files.append((max(facts.st_atime, facts.st_mtime), facts.st_blocks * 512, path))
    total, old = 0, time.time() - _IN_USE_SECONDS
    for used, size, path in sorted(files, reverse=True):
        total += size
        if total > most_bytes and used < old:
            path.unlink(missing_ok=True)
    for path in inner:
        # It fails where anything is left.
        with suppress(OSError):
            if path.lstat().st_mtime < old:
                path.rmdir()


if __name__ == "__main__":
    trim(int(sys.argv[1]), sys.argv[2:])
