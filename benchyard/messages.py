"""What passes between a worker and its runners. Standard library only."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Kind = Literal["cpu", "gpu", "dsp"]
Status = Literal["ok", "wrong", "failed", "timeout", "skipped", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
Better = Literal["lower", "higher"]

STARTED = b"\n"
"""A runner sends this once it holds its cores, and then its report."""
PICKLE_PROTOCOL = 5
"""Of requests. The runner may be an older Python than the worker."""
_as_json = json.JSONEncoder(default=vars, allow_nan=False, check_circular=False).encode


@dataclass(frozen=True)
class DeviceSpec:
    """A device as discovered: all that is needed to lease it and to open it."""

    kind: Kind
    engine: str
    index: int
    name: str
    device_class: str
    simulated: bool
    driver: str
    """The `Device` subclass that opens it, as `module:name`."""
    cores: list[int]
    """Logical CPUs that its host threads run on, one for each physical core."""
    variables: dict[str, str] = field(default_factory=dict)
    """Environment variables that make this device the visible one."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Read by the driver, and recorded with each result."""
    missing: list[str] = field(default_factory=list)
    """Implementations whose library its node lacks."""
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject:
    """Where a benchmark is. One of `entry`, `file` and `command` is given."""

    name: str = ""
    entry: str | None = None
    """An installed benchmark, as `module:name`."""
    file: str | None = None
    command: list[str] | None = None
    format: str | None = None
    """The harness that the command runs. `name` is then one of its cases."""
    filter: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    devices: list[str] = field(default_factory=lambda: ["cpu"])
    """The kinds that a command may be timed on."""


@dataclass(frozen=True)
class Project:
    """How a runner finds users' code."""

    root: str
    python_path: list[str] = field(default_factory=list)
    """Its folders, to be searched ahead of any copy of it that is installed elsewhere."""
    installed: bool = False
    """It is in the runner's environment, and that copy has the compiled parts."""
    origin: str | None = None
    """The working tree that this is a revision of. Nothing may be imported from there."""
    unchanged_since: float | None = None
    """For code that runs in place: when the job began."""


@dataclass(frozen=True)
class Pace:
    """How to call a case, learnt in its first round and reused in the others."""

    calls_per_sample: int
    sample_seconds: float
    warmup_seconds: float
    steady: bool
    learning_seconds: float = 0.0
    calls_between_spikes: int = 0
    warmup: list[float] = field(default_factory=list)
    """A few of the first round's samples from before its time settled."""


@dataclass(frozen=True)
class Round:
    subject: Subject
    params: dict[str, Any]
    implementation: str
    samples: int | None
    seconds: float
    """How long to take samples for, if their number is not fixed."""
    fewest_calls: int
    watch_seconds: tuple[float, float]
    """The least and the most time to spend watching for the end of the warm-up."""
    warmup_seconds: float | None
    cold_cache: bool
    pace: Pace | None


@dataclass(frozen=True)
class Load:
    """Import a benchmark ahead of its rounds."""

    subject: Subject


@dataclass(frozen=True)
class Survey:
    """List the benchmarks in a file, or the cases of a harness."""

    subject: Subject
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Execute:
    """A step of a build."""

    command: list[str]
    folder: str
    variables: dict[str, str]


@dataclass(frozen=True)
class Request:
    task: Round | Load | Survey | Execute
    cores: list[int]
    timeout_seconds: float
    memory_bytes: int
    alone: bool = False
    """Only a measurement needs the device to itself. The rest only keeps measurements out."""


@dataclass
class Reading:
    """One metric's samples from one round."""

    samples: list[float]
    unit: str = "s"
    better: Better = "lower"
    estimated: bool = False
    exact: bool = False
    """A count that the same code and inputs would give again."""


@dataclass
class Report:
    status: Status
    error: str | None = None
    checked: bool = False
    readings: dict[str, Reading] = field(default_factory=dict)
    phases: list[str] = field(default_factory=list)
    """The names of the case's own phases."""
    amounts: dict[str, int] = field(default_factory=dict)
    """The items, bytes and flops of one call."""
    info: dict[str, Any] = field(default_factory=dict)
    pace: Pace | None = None
    conditions: list[dict[str, Any]] = field(default_factory=list)
    """On a GPU, for each sample of `time`: how it was timed, clocks and throttling."""
    found: list[dict[str, Any]] = field(default_factory=list)
    """A survey's `BenchmarkInfo`s."""
    libraries: dict[str, str] = field(default_factory=dict)
    """Python's version and those of the libraries in use."""
    spent: bool = False
    """The interpreter could not fork, so it has run this itself and must be replaced."""
    seconds: float = 0.0
    """Wall time, without any wait for the cores."""
    log: str = ""

    def encode(self) -> bytes:
        """JSON and not pickle, since it comes from a process that ran users' code."""
        return _as_json(self).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> Report:
        report = cls(**(fields := json.loads(line)))
        report.pace = fields["pace"] and Pace(**fields["pace"])
        report.readings = {name: Reading(**each) for name, each in fields["readings"].items()}
        return report
