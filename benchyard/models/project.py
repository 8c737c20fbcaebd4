from typing import Annotated

from pydantic import BeforeValidator, Field, StrictInt, field_validator

from benchyard.models.input import WHOLE, Input, Line, Name, listed
from benchyard.models.source import GitWord

_Lines = Annotated[list[Line], BeforeValidator(listed), Field(default_factory=list)]


class Allowed(Input):
    """What a project's jobs may use. Built-ins and snapshots need no allowing."""

    repositories: _Lines
    """URLs, or their first parts. `*` stands for anything within one part."""
    paths: _Lines
    """Folders and interpreters on the service's machine and on workers."""
    asset_hosts: _Lines
    """Names, or patterns such as `*.example.org`."""

    @field_validator("paths")
    @classmethod
    def _absolute(cls, paths: list[str]) -> list[str]:
        if not all(path.startswith("/") for path in paths):
            raise ValueError("must be absolute")
        return paths


class ProjectSettings(Input):
    repository: GitWord | None = None
    """A URL, or a path on the service's machine, which puts uploaded commits in order."""
    default_branch: Name | None = None
    """Default: the repository's, else any of main, master and trunk."""
    watched: Annotated[list[Name], BeforeValidator(listed)] = Field(default_factory=list)
    """Patterns for the other branches that raise alerts."""
    keep_samples_days: Annotated[StrictInt, Field(ge=0, le=100_000), WHOLE] | None = None
    """Raw samples are deleted this long after they were stored. Their summaries stay."""
    allowed: Allowed | None = None
    """It binds everyone. Without it, an admin's jobs may use anything, and others' nothing."""


class Project(ProjectSettings):
    name: str
