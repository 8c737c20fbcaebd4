from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from benchyard.messages import Better, Status
from benchyard.models.comparison import Side
from benchyard.models.device import Device
from benchyard.models.source import Revision


class Extreme(BaseModel):
    value: float
    index: int


class Metric(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    unit: str
    better: Better
    estimated: bool
    """Computed by a model, not read from a clock or a counter."""
    value: float
    low: float | None
    """The 95% interval. A single round has none."""
    high: float | None
    best: Extreme
    worst: Extreme
    series: int


class MetricDetail(Metric):
    samples: list[float]
    """In order. Rates keep none, as they follow from those of `time`; nor do thinned results."""
    round_sizes: list[int]


class Result(BaseModel):
    id: int
    job: int
    benchmark: str
    params: dict[str, Any]
    implementation: str
    threads: int
    device: Device
    revision: Revision | None
    side: Side | None
    """In a comparison."""
    measured_at: datetime
    status: Status
    error: str | None
    checked: bool
    info: dict[str, Any]
    metrics: Mapping[str, Metric]


class ResultDetail(Result):
    metrics: Mapping[str, MetricDetail]
    log: str
    environment: dict[str, Any]
    reproduce: str
    """A shell command that runs this case again. An uploaded result has none."""
