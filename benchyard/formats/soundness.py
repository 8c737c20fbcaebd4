"""What holds for every imported case, whichever reader made it."""

from __future__ import annotations

import json
import math
import re
import statistics
from collections import Counter
from typing import Any

from benchyard import limits
from benchyard.errors import TooLarge
from benchyard.formats.imported import Imported, ImportedCase, Origin

MOST_CASES = 1_000_000
_LONGEST_TEXT = 10_000
_MOST_THREADS = 2**31 - 1
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def check_count(cases: int) -> None:
    if cases > MOST_CASES:
        raise TooLarge(f"an import holds at most {MOST_CASES:,} cases")


def settled(imported: Imported) -> Imported:
    for case in imported.cases:
        _settle(case)
    return imported


def _settle(case: ImportedCase) -> None:
    """Leaves out the metrics that are no measurement, and marks what is odd about the rest."""
    for metric, reading in list(case.readings.items()):
        if not reading.samples:
            del case.readings[metric]
        elif not all(map(math.isfinite, reading.samples)) or (
            reading.unit == "s" and min(reading.samples) < 0
        ):
            del case.readings[metric]
            if metric == "time":
                case.status, case.error = "failed", "its time is negative or not a finite number"
            case.info.setdefault("not_finite", []).append(metric)
    if case.status == "ok" and not case.readings:
        case.status, case.error = "failed", "the file has no finite value for it"
    if case.status != "ok":
        case.readings, case.round_sizes, case.info = {}, None, {}
    elif "time" in case.readings and statistics.median(case.readings["time"].samples) == 0:
        case.info["rounded_to_zero"] = True


def check(imported: Imported) -> None:
    """Settles each case. Raises ValueError for what could not be stored."""
    _check_facts([imported.libraries, imported.environment])
    _check_texts(*imported.libraries.values())
    for origin in {imported.origin, *(x.origin for x in imported.cases if x.origin)}:
        _check_origin(origin)
    seen: Counter[tuple[Any, ...]] = Counter()
    for case in settled(imported).cases:
        _check_texts(case.name, case.implementation, *case.readings)
        if not case.name.strip():
            raise ValueError("a benchmark has no name")
        if type(case.threads) is not int or not 0 < case.threads <= _MOST_THREADS:
            raise ValueError(f"{case.name!r} has {case.threads!r} threads")
        _check_facts([case.params, case.info, [x.unit for x in case.readings.values()]])
        if case.error is not None:
            case.error = _UNSTORABLE.sub("\ufffd", str(case.error)[:_LONGEST_TEXT])
        params = json.dumps(case.params, sort_keys=True) if case.params else ""
        key = (case.name, params, case.implementation, case.threads, case.origin)
        seen[key] += 1
        if seen[key] > 1:
            case.name += f" #{seen[key]}"


def _check_origin(origin: Origin) -> None:
    _check_texts(*(x for x in (origin.commit, origin.branch, origin.device_class) if x is not None))


def _check_texts(*texts: object) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"{text!r} stands where text belongs")
        if len(text) > _LONGEST_TEXT:
            raise ValueError(f"{text[:40]!a}... is longer than {_LONGEST_TEXT:,} characters")
        if _UNSTORABLE.search(text):
            raise ValueError(f"{text!a} holds a NUL or half a character")


def _check_facts(value: object, depth: int = 0) -> None:
    if depth > limits.NESTING:
        raise ValueError(f"a value is nested deeper than {limits.NESTING} levels")
    if isinstance(value, str):
        _check_texts(value)
    elif isinstance(value, dict):
        _check_texts(*value)
        _check_facts(list(value.values()), depth)
    elif isinstance(value, list):
        for each in value:
            _check_facts(each, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} stands where a finite number or text belongs")
