"""What every reader gives: cases in stored units, and what the file says about their run."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from benchyard.messages import Kind, Reading, Status


@dataclass(frozen=True)
class Origin:
    """None stands for what the file does not say. Times have a zone."""

    commit: str | None = None
    branch: str | None = None
    commit_time: datetime | None = None
    dirty: bool = False
    measured_at: datetime | None = None
    kind: Kind = "cpu"
    device_class: str | None = None
    """The processor's or card's model, with its cores or memory. Never the host's name."""
    simulated: bool = False


@dataclass
class ImportedCase:
    name: str
    status: Status = "ok"
    error: str | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    implementation: str = "default"
    threads: int = 1
    round_sizes: list[int] | None = None
    """How the samples of `time` divide among processes, where the file says so."""
    info: dict[str, Any] = field(default_factory=dict)
    """Says what a value is if it is no median of samples, such as a mean or a rounded zero."""
    origin: Origin | None = None
    """In place of the file's."""


@dataclass
class Imported:
    cases: list[ImportedCase]
    libraries: dict[str, str] = field(default_factory=dict)
    """The tool's version, where the file has it."""
    origin: Origin = field(default_factory=Origin)
    environment: dict[str, Any] = field(default_factory=dict)
    """Facts that stay the same from run to run until the machine changes."""
    format: str = ""
    path: str = ""
    """Where it was, in a folder or an archive."""
