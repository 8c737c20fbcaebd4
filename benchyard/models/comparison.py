from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchyard.messages import Better
from benchyard.models.device import Device
from benchyard.models.input import Id, Input, Name
from benchyard.models.source import Revision

Verdict = Literal["faster", "same", "slower", "inconclusive", "wrong", "failed", "added", "removed"]
Side = Literal["base", "head"]


class Compared(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    benchmark: str
    params: dict[str, Any]
    implementation: str
    against: str | None
    """The base's implementation, where it is another."""
    threads: int
    device: Device
    against_device: Device | None = None
    """The base's device, where it is of another class."""
    metric: str = "time"
    unit: str = "s"
    better: Better = "lower"
    verdict: Verdict
    reason: str | None
    ratio: float | None
    """Head over base."""
    low: float | None
    high: float | None
    pairs: int
    definition_changed: bool
    """The benchmark's own function differs between the two sides."""
    base: float | None
    """The metric's value."""
    head: float | None
    base_result: int | None
    head_result: int | None


class Geomean(BaseModel):
    """Of the ratios, each turned so that above 1 is worse."""

    device_class: str | None
    """Null for all of them together."""
    cases: int
    ratio: float


class BreakEven(BaseModel):
    """The size from which the head's device wins, with its transfers and calls counted."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    benchmark: str
    params: dict[str, Any]
    """Those that the sweep holds fixed."""
    implementation: str
    threads: int
    """On the base's device."""
    axis: str
    """The parameter that is the size, or the product of several."""
    size: float | None
    """Between `loses_at` and `wins_at`, on logarithms. Null if the sweep does not cross."""
    loses_at: float | None
    """The largest size measured at which it loses."""
    wins_at: float | None
    """The next size, from which it wins throughout."""
    simulated: bool


class CompareQuery(Input):
    """Stored results. Without a `base`, the head is compared with its history, or with itself."""

    head: Id
    base: Id | None = None
    base_device: Name | None = None
    """A kind, `kind:engine`, or a pattern for the class."""
    head_device: Name | None = None
    base_implementation: Name | None = None
    head_implementation: Name | None = None
    metric: Name | None = None
    threshold: float | None = Field(None, ge=0, lt=10)


class Comparison(BaseModel):
    verdict: Verdict
    base: Revision | None
    head: Revision | None
    items: list[Compared]
    """Worst first."""
    geomeans: list[Geomean]
    break_even: list[BreakEven] = Field(default_factory=list)


WORST_FIRST: tuple[Verdict, ...] = (
    *("wrong", "failed", "slower", "inconclusive", "removed", "added", "faster", "same"),
)


def overall(items: Sequence[Compared]) -> Verdict:
    """A few undecided cases do not hide the verdict on the others."""
    present = {item.verdict for item in items}
    order: list[Verdict] = [
        "wrong",
        "failed",
        "slower",
        "faster",
        "same",
        "inconclusive",
        "removed",
        "added",
    ]
    return next((verdict for verdict in order if verdict in present), "inconclusive")
