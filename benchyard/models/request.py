"""A job as it is asked for."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, StrictInt, model_validator

from benchyard import limits
from benchyard.messages import Kind
from benchyard.models.input import (
    WHOLE,
    Input,
    Integer,
    Line,
    Name,
    Number,
    Scalar,
    Several,
    Text,
    listed,
    whole,
)
from benchyard.models.source import Asset, Snapshot, Source, Version
from benchyard.spelling import unknown

ENGINES = {"cpu": ["native"], "gpu": ["cuda", "opencl", "emulated"], "dsp": ["hexagon", "model"]}
_DAY = 86_400


class Measure(Input):
    precision: Number = Field(0.01, gt=0, lt=1)
    """Stop once the interval of `time` is within this share of its value."""
    max_seconds: Number = Field(10, gt=0, le=_DAY)
    """Add no further round to a trial after this long."""
    timeout_seconds: Number = Field(300, gt=0, le=_DAY)
    """Kill a trial that has run this long."""
    memory_bytes: Integer = Field(limits.DEFAULT_MEMORY_BYTES, ge=2**26, le=2**44)
    """The most memory that a case may hold."""
    cache: Literal["warm", "cold"] = "warm"
    threshold: Number | None = Field(None, ge=0, lt=10)
    """In a comparison: the smallest change that counts. By default 0.02, and 0 for `packets`."""
    rounds: Annotated[StrictInt, Field(ge=1, le=1000), WHOLE] | None = None
    """A fixed number of rounds, in place of adaptive stopping."""
    samples: Annotated[StrictInt, Field(ge=1, le=10_000), WHOLE] | None = None
    """A fixed number of samples in each round."""
    warmup_seconds: Number | None = Field(None, ge=0, le=3600)
    """A fixed warm-up for each round, in place of the one that is learnt."""


def _as_text(value: Any) -> Any:
    """A bare `8` can be given back as it was typed. `1.10` or `True` cannot."""
    return str(value) if type(value) is int else value


class DeviceSelector(Input):
    """One device of every class that matches. As a string: `kind` or `kind:engine`."""

    kind: Kind
    engine: str | None = None
    model: Name | None = None
    """A pattern such as `*H100*` for the device's name."""
    labels: dict[Name, Annotated[Name, BeforeValidator(_as_text)]] = {}  # noqa: RUF012
    """Only devices that have all of these. Each has `node`, which is its node's name."""

    @model_validator(mode="before")
    @classmethod
    def _fold_case(cls, document: Any) -> Any:
        if isinstance(document, dict):
            document = dict(document)
            for key in ("kind", "engine"):
                if isinstance(document.get(key), str):
                    document[key] = document[key].strip().lower()
            if isinstance(kind := document.get("kind"), str) and kind not in ENGINES:
                raise ValueError(unknown("device kind", kind, ENGINES))
        return document

    @model_validator(mode="after")
    def _refuse_unknown_engine(self) -> Self:
        if self.engine is not None and self.engine not in ENGINES[self.kind]:
            raise ValueError(unknown(f"{self.kind} engine", self.engine, ENGINES[self.kind]))
        return self

    def __str__(self) -> str:
        text = f"{self.kind}:{self.engine}" if self.engine else self.kind
        labels = [f"{key}={value}" for key, value in sorted(self.labels.items())]
        return " ".join(filter(None, [text, self.model, *labels]))


def _spelt_out(selector: Any) -> Any:
    if isinstance(selector, str):
        return dict(zip(("kind", "engine"), selector.split(":", 1), strict=False))
    return selector


def _thread_count(value: Any) -> Any:
    count = value.lower() if isinstance(value, str) else whole(value)
    if count != "all" and not (type(count) is int and 1 <= count <= 4096):
        raise ValueError("must be a whole number from 1 to 4096, or 'all'")
    return count


Selector = Annotated[
    DeviceSelector, BeforeValidator(_spelt_out, json_schema_input_type=DeviceSelector | str)
]
_Count = int | Literal["all"]
Threads = Annotated[_Count, PlainValidator(_thread_count, json_schema_input_type=_Count)]


Word = Annotated[Text, BeforeValidator(_as_text)]
Variables = dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Word]


class BenchmarkEntry(Input):
    """An installed benchmark by `name`, a `file`, or a `command`."""

    name: Name | None = None
    file: Line | None = None
    """A Python file or a folder, from the source's root. `name` picks one of its benchmarks."""
    command: Annotated[list[Word], Field(min_length=1)] | None = None
    """A program and its arguments, in which `{n}` is the parameter n. No shell reads it."""
    format: Literal["google-benchmark", "pytest-benchmark"] | None = None
    """The harness that the command runs. Without one, the whole process is timed."""
    filter: Line | None = None
    """For the harness: Google Benchmark's regular expression, or pytest's `-k`."""
    case: Line | None = None
    """One of the harness's cases, by its whole name."""
    env: Variables = {}  # noqa: RUF012
    """For a command; `{n}` works here too."""
    params: dict[Name, Several[Scalar]] = {}  # noqa: RUF012 (Pydantic copies it)
    """Each list is an axis of a grid."""
    cases: Several[dict[Name, Scalar]] | None = None
    """Combinations that are added to the grid, or used alone."""
    implementations: Several[Name] | None = None
    devices: Several[Selector] | None = None
    threads: Several[Threads] | None = None
    measure: Measure = Measure()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.file and self.command:
            raise ValueError("has both `file` and `command`")
        if not (self.name or self.file or self.format):
            raise ValueError(
                "needs a `name`" + ("" if self.command else ", a `file` or a `command`")
            )
        if (self.format or self.env) and not self.command:
            raise ValueError("`format` and `env` need a `command`")
        if (self.filter or self.case) and not self.format:
            raise ValueError("`filter` and `case` need a `format`")
        return self

    @property
    def label(self) -> str:
        return self.file or self.name or (self.command or [""])[0]

    @property
    def picked(self) -> str | None:
        """The one benchmark that it wants from a file or a harness."""
        return self.name if self.file else self.case

    @property
    def is_installed(self) -> bool:
        return not (self.file or self.command)


class JobRequest(Input):
    project: Name = "default"
    name: Name | None = None
    source: Source = Source()
    baseline: Version | None = None
    """A revision to pair the source's with. It makes this an A/B job."""
    against: Name | None = None
    """An implementation to pair each other one with."""
    python: Line | None = None
    """An interpreter on the worker, in place of an environment built from the source."""
    env: Variables = {}  # noqa: RUF012
    assets: Annotated[list[Asset], BeforeValidator(listed)] = []  # noqa: RUF012
    devices: Several[Selector] = [DeviceSelector(kind="cpu")]  # noqa: RUF012
    threads: Several[Threads] = [1]  # noqa: RUF012
    """Thread counts for the CPU. `all` is its number of physical cores."""
    priority: Annotated[StrictInt, Field(ge=-1000, le=1000), WHOLE] | None = None
    """A higher one goes first, from the next lease on. Default: 0, or 10 for a comparison."""
    wait_seconds: Number = Field(_DAY / 2, gt=0, le=30 * _DAY)
    """How long to wait for a device that is busy, drained or away before skipping its trials."""
    benchmarks: Annotated[Several[BenchmarkEntry], Field(max_length=10_000)]
    override_params: dict[Name, Several[Scalar]] = {}  # noqa: RUF012
    """Axes that replace the values of each benchmark that has such a parameter."""
    measure: Measure = Measure()

    @model_validator(mode="after")
    def _has_what_it_compares(self) -> Self:
        source = self.source
        if self.baseline and self.against:
            raise ValueError(
                "compares revisions (`baseline`) or implementations (`against`), not both"
            )
        named = isinstance(self.baseline, str) or (
            isinstance(source.revision, str) and source.revision != "HEAD"
        )
        if named and not source.git:
            raise ValueError("a revision or a `baseline` needs `source.git`")
        if source.folder and (self.assets or self.baseline):
            raise ValueError(
                "a `source.folder` is left untouched, so it takes no assets or baseline"
            )
        return self

    def measure_for(self, entry: BenchmarkEntry) -> dict[str, Any]:
        """Only what was stated, so that a benchmark's own settings can fill in the rest."""
        general, own = (x.model_dump(exclude_unset=True) for x in (self.measure, entry.measure))
        return general | own

    @property
    def is_comparison(self) -> bool:
        return bool(self.baseline or self.against)

    @property
    def has_files(self) -> bool:
        return bool(
            self.source.git or self.source.folder or isinstance(self.source.revision, Snapshot)
        )
