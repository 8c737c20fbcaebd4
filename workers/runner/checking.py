"""One check of a case: poison the outputs, call it once, compare."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device, arrays_of
from benchyard.workers.runner.comparing import WrongOutput, by_field, compare
from benchyard.workers.runner.frameworks import Finishing, fill_with_poison

__all__ = ["WrongOutput", "can_verify", "verify"]


def can_verify(work: Work) -> bool:
    return work.expect is not None or work.check is not None


def verify(work: Work, device: Device, poison: int = 0xA5) -> float | None:
    """The largest absolute error, if there is a reference. Raises `WrongOutput`.

    Integer outputs start as `poison` in every byte. That could be the right answer, so the
    checks before and after timing use different ones.
    """
    for array in arrays_of(work.outputs):
        fill_with_poison(array, poison)
    device.upload(*(output for output in work.outputs if isinstance(output, Buffer)))
    for prepare in (work.upload, work.reset):
        if prepare:
            prepare()
    # Before the call, which may overwrite its inputs.
    expected = _copied(Finishing(work.expect).call()) if work.expect else None
    # The call may use another stream than the poison and the reference did.
    device.synchronize()
    output = _output(work, device)
    error = compare(output, expected, work.rtol, work.atol) if work.expect else None
    if work.check:
        try:
            verdict = work.check(output)
        except AssertionError as failure:
            raise WrongOutput(f"the check failed: {failure}") from failure
        if verdict is not None and not verdict:
            raise WrongOutput("the check returned False")
    return error


def _copied(expected: Any) -> Any:
    """The reference may be a view of an input or an output, and would then change with it."""
    if isinstance(expected, list | tuple):
        return [_copied(each) for each in expected]
    if isinstance(expected := by_field(expected), Mapping):
        return {key: _copied(each) for key, each in expected.items()}
    if hasattr(expected, "clone"):
        return expected.clone()
    return expected.copy() if hasattr(expected, "copy") else expected


def _output(work: Work, device: Device) -> Any:
    output = Finishing(work.run).call()
    device.synchronize()
    if work.download:
        downloaded = work.download()
        output = output if downloaded is None else downloaded
    else:
        device.download(*(each for each in work.outputs if isinstance(each, Buffer)))
    if not work.outputs:
        return output
    arrays = arrays_of(work.outputs)
    return arrays[0] if len(arrays) == 1 else tuple(arrays)
