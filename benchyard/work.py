"""What a benchmark function hands to the runner: the call to time, and how to check it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

Action = Callable[[], Any]


@dataclass
class Work:
    """One case, set up and ready to be called again and again.

    The output that is checked is `outputs` if given, else what `download` returns, else what
    `run` returns.
    """

    run: Action
    _: KW_ONLY
    expect: Action | None = None
    """Computes the right output from the present inputs. It is called before `run`."""
    rtol: float | None = None
    atol: float | Callable[[Any], Any] | None = None
    """A number, or a function from expected values to a tolerance for each."""
    check: Callable[[Any], Any] | None = None
    """Given the output; it is wrong if this returns False or raises AssertionError."""
    items: int | None = None
    bytes: int | None = None
    flops: int | None = None
    reset: Action | None = None
    """Called before each call of `run`, untimed."""
    upload: Action | None = None
    download: Action | None = None
    phases: Mapping[str, Action] = field(default_factory=dict)
    """Further calls, each timed on its own and reported under its name."""
    outputs: Sequence[Any] = ()
    """Arrays or device buffers that `run` must fill. They are poisoned before a check."""
    refresh: Action | None = None
    """Draws new inputs in place, so that a remembered answer fails the second check."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    """Each a number, `{"value", "unit", "better"}`, or a function for one, called after timing."""
    info: Mapping[str, Any] = field(default_factory=dict)
