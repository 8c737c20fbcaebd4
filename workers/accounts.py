"""The OS user that runs builds and benchmarks, and the worker's only way to that user's files."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchyard.messages import Execute

_WARDEN = str(Path(__file__).parent / "runner/warden.py")
_CHORE_SECONDS = 50
_LARGEST_READ = 2**24


@dataclass(frozen=True)
class Privileged:
    """A step for the worker's own user, as it needs credentials or the data folder.

    It must run nothing of a job's, and touch no folder that a job's code has had.
    """

    step: Execute


@dataclass(frozen=True)
class Account:
    """The worker's own user."""

    @property
    def is_separate(self) -> bool:
        return self != OWN

    def counterpart(self, path: Path) -> Path:
        """This user's place for what belongs at that path in the cache."""
        return path

    def running(self, step: Execute) -> Execute:
        """What the worker starts for the step to run as this user."""
        return step

    def feeding(self, file: Path, step: Execute) -> Execute | Privileged:
        """The step, with one of the worker's files as its standard input."""
        command = ["sh", "-c", 'exec "$@" <"$0"', str(file), *step.command]
        return Execute(command, step.folder, step.variables)

    def make(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)

    def read(self, file: Path) -> bytes:
        return file.read_bytes()

    def size(self, folder: Path) -> int:
        size = 0
        for inner, _, files in os.walk(folder):
            with suppress(FileNotFoundError):
                size += sum(os.lstat(f"{inner}/{name}").st_blocks * 512 for name in files)
        return size

    def remove(self, folder: Path) -> None:
        for inner, _, _ in os.walk(folder):
            # Some build tools leave read-only folders.
            Path(inner).chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


OWN = Account()


@dataclass(frozen=True)
class SeparateAccount(Account):
    """Any path of this user's may turn into a link or a pipe, so only this user opens them."""

    uid: int
    gid: int
    groups: tuple[int, ...]
    cache: Path
    own_cache: Path

    def counterpart(self, path: Path) -> Path:
        return self.cache / path.relative_to(self.own_cache)

    def running(self, step: Execute) -> Execute:
        return self._warded(step)

    def feeding(self, file: Path, step: Execute) -> Privileged:
        return Privileged(self._warded(step, file))

    def make(self, folder: Path) -> None:
        self.run("mkdir", "-p", str(folder))

    def read(self, file: Path) -> bytes:
        return self.run("head", f"--bytes={_LARGEST_READ}", str(file))

    def size(self, folder: Path) -> int:
        counted = self.run("sh", "-c", 'du -sB1 "$0" | cut -f1', str(folder)).strip()
        return int(counted) if counted.isdigit() else 0

    def remove(self, folder: Path) -> None:
        self.run("sh", "-c", 'chmod -R u+rwX "$0"; rm -rf "$0"; true', str(folder))

    def run(self, *command: str) -> bytes:
        """Gives its output, or raises `OSError`."""
        step = self._warded(Execute([*command], "/", {"PATH": os.defpath}), None, _CHORE_SECONDS)
        done = subprocess.run(
            step.command,
            env=step.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
            # Away from the worker's terminal, into which it could type.
            start_new_session=True,
        )
        if done.returncode:
            raise OSError(done.stderr.decode(errors="replace").strip())
        return done.stdout

    def _warded(
        self, step: Execute, file: Path | None = None, seconds: int | None = None
    ) -> Execute:
        order = vars(step) | {
            "uid": self.uid,
            "gid": self.gid,
            "groups": self.groups,
            "input": file and str(file),
            "seconds": seconds,
        }
        # Our own Python may need this to start.
        own = {x: os.environ[x] for x in ["LD_LIBRARY_PATH"] if x in os.environ}
        return Execute([sys.executable, "-EsS", _WARDEN], "/", own | {"ORDER": json.dumps(order)})
