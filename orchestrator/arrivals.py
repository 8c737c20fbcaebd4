"""Results from elsewhere, made ready for the store."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic_core import to_json

from benchyard.errors import InvalidInput
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.messages import Reading
from benchyard.models import ImportOptions, Revision, Upload
from benchyard.models.input import whole
from benchyard.models.upload import UploadedMetric, UploadedRevision, is_plausible
from benchyard.orchestrator.fleet import DeviceClass
from benchyard.orchestrator.plan import Case
from benchyard.stats.summary import summarize_samples
from benchyard.units import UNITS
from benchyard.workers.batch import Measurement, Outcome

type HistoryOf = Callable[[Revision | None], str | None]
_UNKNOWN_CLASS = "unknown"
_LARGEST = 1e120


class Arrival(NamedTuple):
    case: Case
    device_class: DeviceClass
    revision: Revision | None
    history: str | None
    measured_at: float | None
    outcome: Outcome


@dataclass(frozen=True)
class Parcel:
    """One upload, one file, or a part of one."""

    digest: bytes
    """Of what it says, however that was spelt."""
    environment: dict[str, Any]
    arrivals: list[Arrival]


def from_upload(upload: Upload) -> Imported:
    device = upload.device
    on_device = Origin(
        kind=device.kind, device_class=device.device_class, simulated=device.simulated
    )

    def at(revision: UploadedRevision | None) -> Origin:
        x = revision or UploadedRevision()
        return replace(
            on_device, commit=x.commit, branch=x.branch, commit_time=x.time, dirty=x.dirty
        )

    shared, cases = at(upload.revision), []
    for x in upload.results:
        own = at(x.revision) if x.revision else None
        if x.measured_at:
            own = replace(own or shared, measured_at=x.measured_at)
        readings = {name: _reading(metric) for name, metric in x.metrics.items()}
        cases.append(
            ImportedCase(
                *(x.benchmark, x.status, x.error, readings, x.params, x.implementation, x.threads),
                info=x.info,
                origin=own,
            )
        )
    return Imported(cases, origin=shared, environment=upload.environment)


def _reading(metric: UploadedMetric) -> Reading:
    unit = UNITS[metric.unit]
    samples = [sample * unit.factor for sample in metric.samples]
    return Reading(samples, unit.name, metric.better or unit.better)


def parts(imported: Imported) -> list[Imported]:
    """Each is stored once. asv adds to an old commit's file, so there each case is a part."""
    if imported.format != "asv":
        return [imported]
    return [
        replace(imported, cases=[x], origin=x.origin or imported.origin) for x in imported.cases
    ]


def as_parcel(imported: Imported, options: ImportOptions, history_of: HistoryOf) -> Parcel:
    stated = options.model_dump(exclude_none=True, exclude={"project", "name", "format"})
    places: dict[Origin | None, tuple[DeviceClass, Revision | None, str | None, float | None]] = {}
    arrivals = []
    for position, case in enumerate(imported.cases):
        if case.origin not in places:
            origin = case.origin or imported.origin
            places[case.origin] = _place(
                replace(origin, **stated) if stated else origin, history_of
            )
        device_class, revision, history, measured_at = places[case.origin]
        outcome = _outcome(position, case)
        # Zero says only that the clock or the printout was too coarse.
        if "time" in outcome.metrics and not outcome.metrics["time"].estimate.value:
            outcome.info["rounded_to_zero"], history = True, None
        params = {name: whole(value) for name, value in case.params.items()}
        identity = Case(case.name, params, case.implementation, case.threads)
        arrivals.append(Arrival(identity, device_class, revision, history, measured_at, outcome))
    libraries = {"libraries": imported.libraries} if imported.libraries else {}
    environment = imported.environment | libraries
    said = to_json([imported.cases, replace(imported.origin, **stated), environment, options.name])
    return Parcel(hashlib.blake2b(said, digest_size=16).digest(), environment, arrivals)


def _place(
    origin: Origin, history_of: HistoryOf
) -> tuple[DeviceClass, Revision | None, str | None, float | None]:
    # A board without a clock starts in 1970, which says nothing.
    committed, measured = (
        x if x and is_plausible(x) else None for x in (origin.commit_time, origin.measured_at)
    )
    revision = None
    if origin.commit or origin.branch or committed or origin.dirty:
        revision = Revision(
            commit=origin.commit, branch=origin.branch, time=committed, dirty=origin.dirty
        )
    name = origin.device_class or _UNKNOWN_CLASS
    measured_at = measured.timestamp() if measured else None
    device_class = DeviceClass(name, origin.kind, None, origin.simulated)
    return device_class, revision, history_of(revision), measured_at


def _outcome(position: int, case: ImportedCase) -> Outcome:
    readings = case.readings if case.status == "ok" else {}
    for name, reading in readings.items():
        if not -_LARGEST < min(reading.samples) <= max(reading.samples) < _LARGEST:
            raise InvalidInput((case.name, f"its {name} is too large to be a measurement"))
    metrics = {name: _measurement(reading, case.round_sizes) for name, reading in readings.items()}
    return Outcome(position, case.status, case.error, False, dict(case.info), metrics)


def _measurement(reading: Reading, round_sizes: list[int] | None) -> Measurement:
    rounds, samples = [reading.samples], iter(reading.samples)
    if round_sizes and sum(round_sizes) == len(reading.samples):
        rounds = [[next(samples) for _ in range(size)] for size in round_sizes if size]
    return Measurement.of(reading, rounds, summarize_samples(rounds))
