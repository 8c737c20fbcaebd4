"""Samples as one blob: uint32 rounds, a uint32 size for each, then float64s. Little-endian."""

import struct
from collections.abc import Sequence
from itertools import chain


def pack(rounds: Sequence[Sequence[float]]) -> bytes:
    sizes = [len(samples) for samples in rounds]
    values = chain.from_iterable(rounds)
    return struct.pack(f"<{1 + len(sizes)}I{sum(sizes)}d", len(sizes), *sizes, *values)


def unpack(blob: bytes) -> tuple[list[int], list[float]]:
    """The rounds' sizes, and all the samples in order."""
    (rounds,) = struct.unpack_from("<I", blob)
    sizes = struct.unpack_from(f"<{rounds}I", blob, 4)
    return list(sizes), list(struct.unpack_from(f"<{sum(sizes)}d", blob, 4 + 4 * rounds))
