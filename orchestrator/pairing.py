"""Puts each base next to its head."""

from collections.abc import Sequence

from benchyard.orchestrator.plan import Ending, JobPlan, PlannedTrial
from benchyard.workers.batch import Recipe

_PAIRED = -1
"""Until the trials have their positions."""


def by_revision(trials: Sequence[PlannedTrial], recipes: Sequence[Recipe]) -> list[PlannedTrial]:
    """A case on one side only was added or removed, unless the other side could not be listed."""
    unlisted = {
        x.side: x
        for x in trials
        if x.ending and not recipes[x.recipe].subject.name and not x.ending.excused
    }
    sides: dict[tuple[str, str], dict[str | None, PlannedTrial]] = {}
    for trial in trials:
        identity = trial.case._replace(params=dict(sorted(trial.case.params.items())))
        sides.setdefault((repr(identity), trial.device_class.name), {})[trial.side] = trial
    paired = []
    for found in sides.values():
        first = next(iter(found.values()))
        for side, failure in unlisted.items() if recipes[first.recipe].subject.name else ():
            ending = Ending("failed", f"the {side} revision's {failure.case.benchmark} failed")
            found.setdefault(
                side,
                failure._replace(case=first.case, device_class=first.device_class, ending=ending),
            )
        paired += _together(found["base"], found["head"]) if len(found) == 2 else [first]
    return paired


def by_implementation(trials: Sequence[PlannedTrial], against: str) -> list[PlannedTrial]:
    """`against` is measured anew beside each other implementation."""
    groups: dict[tuple[str, str], list[PlannedTrial]] = {}
    for trial in trials:
        identity = trial.case._replace(implementation="")
        groups.setdefault((repr(identity), trial.device_class.name), []).append(trial)
    paired = []
    for first, *others in groups.values():
        if first.case.implementation == against and others:
            paired += [trial for other in others for trial in _together(first, other)]
        else:
            paired += [first, *others]
    return paired


def _together(base: PlannedTrial, head: PlannedTrial) -> list[PlannedTrial]:
    return [base._replace(side="base", pair=_PAIRED), head._replace(side="head", pair=_PAIRED)]


def numbered(plan: JobPlan) -> JobPlan:
    """A pair goes by the position of its base."""
    trials = [
        trial._replace(pair=position - (trial.side == "head")) if trial.pair else trial
        for position, trial in enumerate(plan.trials)
    ]
    compared = sum(trial.side == "head" and trial.pair is not None for trial in trials)
    return JobPlan([x.model_copy(update={"compared": compared}) for x in plan.recipes], trials)
