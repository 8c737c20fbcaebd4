"""What to build, and what a build gives."""

import hashlib
import shutil
import sys
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from benchyard.messages import Execute, Project
from benchyard.models.source import Asset
from benchyard.workers.accounts import Privileged
from benchyard.workers.site import FOR_COMPILERS

type Steps = Generator[Execute | Privileged]
"""Commands for the caller to run, each before it asks for the next."""
type Waiting = Generator[Execute | Privileged | None]
"""The same, with None while another process is in the way."""


class Build(BaseModel):
    """A commit, a snapshot, a folder to run in place, or none of them: an empty folder."""

    git: str | None = None
    commit: str | None = None
    snapshot: str | None = None
    folder: str | None = None
    accepted_at: float | None = None
    """For a folder: files that change after this are not what the job meant."""
    setup: str | None = None
    python: str | None = None
    env: dict[str, str] = {}
    assets: list[Asset] = []
    seconds: float = 1800

    def key(self, variables: Mapping[str, str]) -> str:
        """With the toolchain, or one side of a comparison could be an old build by another."""
        names = (
            variables.get("CC", "cc"),
            variables.get("CXX", "c++"),
            self.python or sys.executable,
        )
        programs = [shutil.which(name, path=variables.get("PATH")) for name in names]
        toolchain = [(x, Path(x).stat().st_mtime_ns) for x in programs if x]
        settings = [variables.get(name) for name in FOR_COMPILERS]
        identity = self.model_dump_json(exclude={"seconds"}) + repr((toolchain, settings))
        return hashlib.sha256(identity.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Workspace:
    project: Project
    python: str = sys.executable
    variables: dict[str, str] = field(default_factory=dict)
    is_privileged: bool = False
    """Its runner is the worker's own user, and takes `Privileged` steps alone."""
