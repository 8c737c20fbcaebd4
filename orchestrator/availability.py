"""Which implementations of a benchmark a job runs on a device, and why one cannot run there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from benchyard.orchestrator.catalogue import Listing
from benchyard.orchestrator.selection import Target
from benchyard.workers.kernels.implementations import (
    explain_missing_library,
    explain_unsupported_engine,
    get_default_implementation,
)


@dataclass(frozen=True)
class ChosenInterpreter:
    """A job's `python`. Built-ins run in it, and not in the node's own interpreter."""

    path: str
    missing: Collection[str]
    """Implementations whose library it lacks. Empty until the job's survey has run."""


def choose_implementations(
    listing: Listing,
    target: Target,
    interpreter: ChosenInterpreter | None,
    requested: Sequence[str],
    against: str | None,
) -> list[str]:
    """Return the implementations to plan, with `against` first if the benchmark has it."""
    declared = listing.info.implementations
    chosen = [name for name in requested if name in declared and name != against]
    runnable = [x for x in declared if not explain_unavailable(listing, x, target, interpreter)]
    if listing.built_in:
        default = get_default_implementation(target.device_class.kind, target.device_class.engine)
    else:
        default = (runnable or declared)[0]
    if against not in declared:
        return list(dict.fromkeys(chosen)) or [default]
    others = chosen or [name for name in runnable if name != against]
    # If nothing else can run, the default runs alone, or reports why it is skipped.
    return list(dict.fromkeys([against, *(others or [default])]))


def explain_unavailable(
    listing: Listing, implementation: str, target: Target, interpreter: ChosenInterpreter | None
) -> str | None:
    """Return why `implementation` cannot run on `target`. Users' own code decides at run time."""
    device = target.device
    if listing.benchmark is None:
        return None
    if device is None:
        return target.absence if listing.built_in else None
    if built_in := listing.built_in:
        if reason := explain_unsupported_engine(implementation, device.kind, device.engine):
            return reason
        if not built_in.has_kernel:
            if device.kind == "cpu":
                return None
            # The drivers of GPUs and DSPs keep their buffers in NumPy arrays.
            implementation = "numpy"
        if interpreter:
            is_missing = implementation in interpreter.missing
            return explain_missing_library(implementation, interpreter.path) if is_missing else None
    return explain_missing_library(implementation) if implementation in device.missing else None
