"""Where users' code comes from."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from benchyard.models.input import Input, Line, Name, Number, Text


def _not_an_option(text: str) -> str:
    if text.startswith("-"):
        raise ValueError("must not start with '-'")
    return text


def _inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts or not PurePosixPath(path).parts:
        raise ValueError("must be a path inside the check-out")
    return path


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("must be an absolute path")
    return path


def _fetchable(url: str) -> str:
    if not url.startswith(("/", "http://", "https://", "file://")):
        raise ValueError("must be an http, https or file URL, or an absolute path")
    return url


def _quoted(revision: Any) -> Any:
    if type(revision) in (int, float):
        raise ValueError("reads as a number; put it in quotes")
    return revision


GitWord = Annotated[Line, AfterValidator(_not_an_option)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]


class Revision(BaseModel):
    model_config = ConfigDict(frozen=True)

    commit: str | None
    branch: str | None = None
    time: datetime | None = None
    dirty: bool = False
    """Uncommitted work on top of `commit`. Its results stay out of histories."""

    def __str__(self) -> str:
        name = " ".join(filter(None, [self.branch, self.commit and self.commit[:10]]))
        return (
            f"{name} with uncommitted work" if name and self.dirty else name or "uncommitted work"
        )


class Snapshot(Input):
    """Files that were sent to `POST /snapshots`, and the commit that they are or started from."""

    snapshot: Sha256
    commit: Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")] | None = None
    branch: Name | None = None
    time: AwareDatetime | None = None
    dirty: bool = True

    @property
    def revision(self) -> Revision:
        return Revision(**self.model_dump(exclude={"snapshot"}))


Version = Annotated[
    Annotated[GitWord, BeforeValidator(_quoted), Tag("")] | Annotated[Snapshot, Tag(" ")],
    Discriminator(lambda given: " " if isinstance(given, dict | Snapshot) else ""),
]
"""Anything that git can resolve, `A...B` for a merge base, or a snapshot."""


class Source(Input):
    git: GitWord | None = None
    """A URL, or a path on the service's machine."""
    revision: Version = "HEAD"
    folder: Annotated[Line, AfterValidator(_absolute)] | None = None
    """In place of `git`: a folder on the worker, whose files run where they are."""
    setup: Text | None = None
    """A shell command that builds the check-out."""
    build_seconds: Number = Field(1800, gt=0, le=86_400)
    """The time limit of `setup`, and of each other step of the build."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.folder and (self.git or self.setup or self.revision != "HEAD"):
            raise ValueError("a `folder` is left untouched, so it takes no git, revision or setup")
        return self


class Asset(Input):
    model_config = ConfigDict(serialize_by_alias=True)

    url: Annotated[Line, AfterValidator(_fetchable)]
    sha256: Sha256
    name: Annotated[Line, AfterValidator(_inside)] = Field(alias="as")
    """Where it appears in the check-out."""
