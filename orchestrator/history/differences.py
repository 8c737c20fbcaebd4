"""What differs between the environments of two results."""

from collections.abc import Iterator, Mapping
from typing import Any

from benchyard.models.history import Differences


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Differences:
    """A nested fact is named like `libraries.numpy`. One that is absent is null."""
    old, new = dict(_flat(before)), dict(_flat(after))
    # Which libraries are listed depends on a case's neighbours in its job, and on how far it got.
    names = (
        x
        for x in old.keys() | new.keys()
        if (x in old and x in new) or not x.startswith("libraries.")
    )
    pairs = ((name, (old.get(name), new.get(name))) for name in sorted(names))
    return {name: values for name, values in pairs if values[0] != values[1]}


def _flat(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in facts.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
