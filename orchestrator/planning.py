"""Expands a job into trials, or refuses it. It stores nothing."""

from collections.abc import Sequence

from benchyard import limits
from benchyard.errors import InvalidInput
from benchyard.messages import Subject
from benchyard.models import DeviceSelector, JobRequest, Measure
from benchyard.orchestrator import pairing
from benchyard.orchestrator.availability import ChosenInterpreter
from benchyard.orchestrator.catalogue import Listing
from benchyard.orchestrator.entries import Entry
from benchyard.orchestrator.listings import (
    build_for,
    needs_survey,
    question_for,
    uses_chosen_interpreter,
)
from benchyard.orchestrator.plan import Case, Checkout, Ending, JobPlan, PlannedTrial
from benchyard.orchestrator.selection import select
from benchyard.spelling import unknown
from benchyard.workers.batch import Finding, Question, Recipe
from benchyard.workers.devices.discovery import Inventory
from benchyard.workers.sources.build import Build

type Findings = Sequence[Sequence[Finding]]
"""The answers to the questions of `survey_plan`, in their order."""

_INTERPRETER_SURVEY = Subject(entry="benchyard.workers.kernels.implementations:survey_interpreter")


def survey_plan(
    request: JobRequest, inventory: Inventory, checkouts: Sequence[Checkout]
) -> JobPlan | None:
    """The one trial that lists the cases of a job's files and harnesses, if it has any.

    If built-ins run in the job's `python`, the last question is which libraries that lacks.
    """
    questions, selectors, labels = [], [], []
    for number, entry in enumerate(request.benchmarks):
        for checkout in checkouts if needs_survey(entry) else ():
            if not checkout.error:
                build = build_for(entry, request, checkout, f"benchmarks[{number}]")
                questions.append(question_for(entry, request, build or Build()))
                selectors += entry.devices or request.devices
                labels.append(entry.label)
    if built_ins := [x for x in request.benchmarks if uses_chosen_interpreter(x, request)]:
        build = Build(python=request.python, env=request.env)
        questions.append(
            Question(subject=_INTERPRETER_SURVEY, build=build, params={}, measure=Measure())
        )
        selectors += [x for entry in built_ins for x in entry.devices or request.devices]
        labels.append(built_ins[0].label)
    if not questions:
        return None
    # On a device that the job wants, since an import may need it.
    targets = select(selectors, inventory) + select([DeviceSelector(kind="cpu")], inventory)
    target = next((each for each in targets if each.device), targets[0])
    ending = Ending("skipped", target.absence) if target.absence else None
    case = Case(labels[0], {}, "default", 1)
    trial = PlannedTrial(
        case, target.device_class, 0, checkouts[-1].revision, ending, any_of=target.any_of
    )
    return JobPlan([Recipe(surveys=questions)], [trial], checkouts[-1].history)


def plan_job(
    request: JobRequest,
    inventory: Inventory,
    checkouts: Sequence[Checkout] = (Checkout(side=None, build=Build()),),
    findings: Findings | None = None,
) -> JobPlan:
    """Without `findings`, entries that need a survey are left out."""
    answers = iter(findings or ())
    interpreter = _get_chosen_interpreter(request, findings or ())
    entries, count = [], 0
    for number, stated in enumerate(request.benchmarks):
        if findings is None and needs_survey(stated) and not all(x.error for x in checkouts):
            continue
        entries.append(entry := Entry(number, stated, request, inventory, interpreter))
        for checkout in checkouts:
            asked = needs_survey(stated) and not checkout.error
            entry.add(checkout, next(answers) if asked else [])
        count += entry.count()
        if count > limits.TRIALS_IN_A_JOB:
            cause = f"this makes {count:,} trials, and a job may have {limits.TRIALS_IN_A_JOB:,}"
            raise InvalidInput((entry.place, cause))
    if len(entries) == len(request.benchmarks) and not any(x.has_failures for x in entries):
        _refuse_unused_settings(request, [x for entry in entries for x in entry.listings])

    plan, origins = JobPlan([], [], checkouts[-1].history), list[int]()
    for entry in entries:
        plan.trials.extend(entry.trials(plan.recipes))
        origins += [entry.number] * (len(plan.trials) - len(origins))
    _refuse_namesakes(plan.recipes)
    if len(entries) > 1:
        _refuse_repeats(plan, origins)
    return pairing.numbered(plan) if request.is_comparison else plan


def _get_chosen_interpreter(request: JobRequest, findings: Findings) -> ChosenInterpreter | None:
    """If the survey of the interpreter failed, each trial fails with the same error."""
    surveys = [x for answer in findings for x in answer if x.subject == _INTERPRETER_SURVEY]
    missing = {found["name"] for survey in surveys for found in survey.found}
    return ChosenInterpreter(request.python, missing) if request.python else None


def _refuse_unused_settings(request: JobRequest, listings: Sequence[Listing]) -> None:
    parameters = sorted({name for each in listings for name in each.info.params})
    for name in request.override_params.keys() - set(parameters):
        raise InvalidInput((f"override_params.{name}", unknown("parameter", name, parameters)))
    known = sorted({name for each in listings for name in each.info.implementations})
    if request.against and request.against not in known:
        raise InvalidInput(("against", unknown("implementation", request.against, known)))
    if request.against and len(known) == 1:
        raise InvalidInput(("against", "there is no other implementation to compare it with"))


def _refuse_namesakes(recipes: Sequence[Recipe]) -> None:
    places: dict[tuple[str, str | None], str] = {}
    for recipe in recipes:
        subject = recipe.subject
        place = subject.entry or subject.file or " ".join(subject.command or ())
        other = places.setdefault((subject.name, recipe.revision_side), place)
        if other != place:
            raise InvalidInput(
                ("benchmarks", f"two are named {subject.name}: in {other} and {place}")
            )


def _refuse_repeats(plan: JobPlan, origins: Sequence[int]) -> None:
    """A benchmark may be listed twice, with other sizes for another device, say."""
    first_in: dict[tuple[str, str], int] = {}
    for trial, origin in zip(plan.trials, origins, strict=True):
        first = first_in.setdefault((repr(trial.case), trial.device_class.name), origin)
        if first != origin and plan.recipes[trial.recipe].subject.name:
            cause = f"{trial.case.benchmark} {trial.case.params} is in benchmarks[{first}] already"
            raise InvalidInput((f"benchmarks[{origin}]", cause))
