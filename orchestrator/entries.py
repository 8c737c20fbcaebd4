"""From one entry of a job's `benchmarks` to its trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchyard.errors import InvalidInput
from benchyard.models import BenchmarkEntry, JobRequest, Measure
from benchyard.orchestrator import pairing
from benchyard.orchestrator.availability import (
    ChosenInterpreter,
    choose_implementations,
    explain_unavailable,
)
from benchyard.orchestrator.cases import Cases
from benchyard.orchestrator.catalogue import Listing
from benchyard.orchestrator.listings import (
    Listed,
    build_for,
    list_entry,
)
from benchyard.orchestrator.plan import Case, Checkout, Ending, PlannedTrial
from benchyard.orchestrator.selection import Target, select
from benchyard.spelling import unknown
from benchyard.workers.batch import Finding, Recipe
from benchyard.workers.devices.discovery import Inventory


@dataclass(frozen=True)
class _Part:
    """One benchmark in one revision."""

    listing: Listing
    checkout: Checkout
    cases: Cases
    variants: list[tuple[Target, str, int]]


class Entry:
    """One entry of a job's `benchmarks`, in each of the job's revisions."""

    def __init__(
        self,
        number: int,
        entry: BenchmarkEntry,
        request: JobRequest,
        inventory: Inventory,
        interpreter: ChosenInterpreter | None,
    ) -> None:
        self.number, self.place = number, f"benchmarks[{number}]"
        self._entry, self._request, self._interpreter = entry, request, interpreter
        self._targets = select(entry.devices or request.devices, inventory)
        self._sides: list[tuple[Checkout, Listed]] = []
        self._parts: list[_Part] = []

    @property
    def listings(self) -> list[Listing]:
        return [part.listing for part in self._parts]

    @property
    def has_failures(self) -> bool:
        return any(listed.endings for _, listed in self._sides)

    def add(self, checkout: Checkout, findings: Sequence[Finding]) -> None:
        listed = list_entry(self._entry, findings, self.place)
        if checkout.error:
            listed = Listed(endings=[(self._entry.label, Ending("failed", checkout.error))])
        self._sides.append((checkout, listed))
        for listing in listed.listings:
            cases = Cases(self._entry, self._request.override_params, listing, self.place)
            variants = [
                (target, implementation, threads)
                for target in self._targets
                for threads in target.thread_counts(self._entry.threads or self._request.threads)
                for implementation in choose_implementations(
                    listing,
                    target,
                    self._interpreter,
                    self._entry.implementations or (),
                    self._request.against,
                )
            ]
            self._parts.append(_Part(listing, checkout, cases, variants))

    def count(self) -> int:
        each = 2 if self._request.against else 1
        return each * sum(part.cases.count() * len(part.variants) for part in self._parts)

    def trials(self, recipes: list[Recipe]) -> list[PlannedTrial]:
        """Adds their recipes to the job's."""
        self._refuse_unknown_names()
        trials = [trial for part in self._parts for trial in self._trials_of(part, recipes)]
        for checkout, listed in self._sides:
            trials += [self._ended(checkout, *each, recipes) for each in listed.endings]
        if not trials:
            checkout, listed = self._sides[-1]
            ending = Ending("failed", self._why_empty(listed))
            trials.append(self._ended(checkout, self._entry.label, ending, recipes))
        if self._request.against:
            return pairing.by_implementation(trials, self._request.against)
        return pairing.by_revision(trials, recipes) if self._request.baseline else trials

    def _trials_of(self, part: _Part, recipes: list[Recipe]) -> Iterator[PlannedTrial]:
        info, checkout = part.listing.info, part.checkout
        try:
            measure = Measure.read(info.measure | self._request.measure_for(self._entry), "measure")
            cases = part.cases.expand(measure.memory_bytes)
        except InvalidInput as error:
            if not self._entry.file:
                raise
            # The file's other benchmarks can still run.
            yield self._ended(checkout, info.name, Ending("failed", str(error)), recipes)
            return
        recipes.append(
            Recipe(
                subject=part.listing.subject,
                measure=measure,
                build=build_for(self._entry, self._request, checkout, self.place),
                revision_side=checkout.side,
                definition=info.definition,
            )
        )
        recipe = len(recipes) - 1
        obstacles = [
            target.explain_obstacle(threads)
            or explain_unavailable(part.listing, implementation, target, self._interpreter)
            for target, implementation, threads in part.variants
        ]
        for params in cases:
            for (target, implementation, threads), obstacle in zip(
                part.variants, obstacles, strict=True
            ):
                case = Case(info.name, params, implementation, threads)
                ending = Ending("skipped", obstacle) if obstacle else None
                yield PlannedTrial(
                    *(case, target.device_class, recipe, checkout.revision, ending, checkout.side),
                    any_of=target.any_of,
                )

    def _ended(
        self, checkout: Checkout, name: str, ending: Ending, recipes: list[Recipe]
    ) -> PlannedTrial:
        recipes.append(Recipe(revision_side=checkout.side))
        case, device_class = Case(name, {}, "default", 1), self._targets[0].device_class
        return PlannedTrial(
            case, device_class, len(recipes) - 1, checkout.revision, ending, checkout.side
        )

    def _refuse_unknown_names(self) -> None:
        """In a file, a name applies to the benchmarks that have it. One that none has is a typo."""
        if self.has_failures or not self._parts:
            return
        entry, infos = self._entry, [listing.info for listing in self.listings]
        parameters = dict.fromkeys(name for info in infos for name in info.params)
        given = {"params": entry.params} | {
            f"cases[{i}]": x for i, x in enumerate(entry.cases or ())
        }
        for place, names in given.items():
            for name in names.keys() - parameters.keys():
                raise InvalidInput(
                    (f"{self.place}.{place}.{name}", unknown("parameter", name, parameters))
                )
        known = dict.fromkeys(name for info in infos for name in info.implementations)
        for index, name in enumerate(entry.implementations or ()):
            if name not in known:
                field = f"{self.place}.implementations[{index}]"
                raise InvalidInput((field, unknown("implementation", name, known)))

    def _why_empty(self, listed: Listed) -> str:
        entry = self._entry
        if listed.passed_over:
            return unknown("benchmark", entry.picked or "", listed.passed_over)
        if entry.file:
            return f"{entry.file} does not exist in the source, or has no @benchyard.benchmark"
        return f"{entry.format} lists no case" + (f" for {entry.filter!r}" if entry.filter else "")
