"""What users can do with bisections, and the step that takes one further."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from benchyard.errors import BuildFailed, Conflict, Forbidden, InvalidInput, Unavailable
from benchyard.models import Bisection, BisectionRequest, JobRequest, Page
from benchyard.models.input import inside
from benchyard.orchestrator.access.grant import ADMIN, granted
from benchyard.orchestrator.bisection.commits import Commits
from benchyard.orchestrator.bisection.evidence import evidence_of, job_for
from benchyard.orchestrator.bisection.follow_up import task_for
from benchyard.orchestrator.bisection.records import Evidence, Question, Standing, Task
from benchyard.orchestrator.bisection.search import Search, Unanswered
from benchyard.orchestrator.idempotency import within
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.revisions import check_location
from benchyard.orchestrator.store.bisections import NextProbe, StoredProbe
from benchyard.workers.site import Site

if TYPE_CHECKING:
    from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_COMMITS_LISTED = 100


class Bisector:
    def __init__(self, yard: Yard, site: Site) -> None:
        self._yard, self._site, self._stored = yard, site, yard.store.bisections

    def all(self, project: str | None, limit: int, cursor: str | None = None) -> Page[Bisection]:
        return page(self._stored.newest(project, limit + 1, number(cursor)), limit)

    def get(self, bisection_id: int) -> Bisection:
        return self._stored.get(bisection_id)

    def start(self, request: BisectionRequest, idempotency_key: str | None = None) -> Bisection:
        self._yard.access.admit_to_run()
        if request.alert:
            task = task_for(self._yard.store, request.alert, request.budget_seconds)
        else:
            assert request.job
            self._yard.access.admit(request.job)
            task = self._task(
                request.job, str(request.good), str(request.bad), request.budget_seconds
            )
        project = JobRequest.read(task.job).project
        bisection_id = self._stored.create(
            project, task, request.alert, within(project, idempotency_key)
        )
        # Its jobs are the service's own from here on.
        with granted(ADMIN):
            self.advance(bisection_id)
        return self.get(bisection_id)

    def cancel(self, bisection_id: int) -> Bisection:
        self._end_early(bisection_id, "It was cancelled.", "cancelled")
        for probe in self.get(bisection_id).probes[-1:]:
            self._yard.cancel(probe.job)
        return self.get(bisection_id)

    def advance_all(self) -> None:
        for bisection_id in self._stored.ready():
            try:
                self.advance(bisection_id)
            except Unavailable:
                raise
            except Exception as error:
                # It would fail again in every round, and hold up the others and all notices.
                _log.exception("bisection %d failed", bisection_id)
                self._end_early(
                    bisection_id, f"Could not tell: {type(error).__name__}.", "finished"
                )

    def advance(self, bisection_id: int) -> None:
        """Takes in its last job, if that has ended, and submits the next."""
        if self.get(bisection_id).ended:
            return
        task, probes = self._stored.progress(bisection_id)
        answers = {x.question: x.evidence for x in probes if x.evidence}
        for probe in (x for x in probes if not x.evidence):
            job = self._yard.job(probe.job_id)
            if job.state == "cancelled":
                self._end_early(bisection_id, f"Its job {job.id} was cancelled.", "cancelled")
            if job.state != "finished":
                return
            followed = _followed(task, answers, probe.question)
            device_class = followed.device_class if followed else task.device_class
            answers[probe.question] = evidence_of(
                self._yard, job, task, probe.question, device_class
            )
            self._stored.answer(bisection_id, probe.number, answers[probe.question])
        try:
            self._step(bisection_id, task, probes, answers)
        except (BuildFailed, Forbidden, InvalidInput) as error:
            self._end_early(bisection_id, f"Could not tell: {error}.", "finished")

    def _step(
        self,
        bisection_id: int,
        task: Task,
        probes: list[StoredProbe],
        answers: dict[Question, Evidence],
    ) -> None:
        commits = Commits(task.job["source"]["git"], [task.good, task.bad], self._site)
        search, question = Search(task, answers, commits), None
        try:
            search.run()
        except Unanswered as unanswered:
            question = unanswered.question
        standing = search.standing
        standing.remaining = commits.described(search.remaining[:_COMMITS_LISTED])
        if question and sum(x.seconds for x in answers.values()) > task.budget_seconds:
            question, budget = None, f"{task.budget_seconds:g} s"
            standing.summary = f"Could not tell: its budget of {budget} ran out."
        if standing.culprit:
            culprit = standing.remaining[0]
            standing.summary += f' It is "{culprit.subject}", by {culprit.author}.'
        head: Any = question and question.head
        if question and question.purpose == "alone":
            try:
                with commits.alone_on(
                    question.base, question.head, question.takes_conflicts
                ) as archive:
                    head = {
                        "snapshot": self._yard.snapshot(archive).snapshot,
                        "commit": question.head,
                    }
            except BuildFailed:
                conflict = Evidence(verdict="failed", reason="its changes do not apply alone")
                self._step(bisection_id, task, probes, answers | {question: conflict})
                return
        self._stored.save(bisection_id, standing, "running" if question else "finished")
        if question:
            name = f"bisection {bisection_id}: {question.head[:10]} against {question.base[:10]}"
            request = job_for(task, question, _followed(task, answers, question), head, name)
            following = NextProbe(bisection_id, probes[-1].number + 1 if probes else 0, question)
            with suppress(Conflict):
                self._yard.submit(request, sponsor=following)

    def _end_early(self, bisection_id: int, summary: str, state: str) -> None:
        so_far = self.get(bisection_id).model_dump(include=set(Standing.model_fields))
        self._stored.save(bisection_id, Standing(**so_far | {"summary": summary}), state)

    def _task(self, job: JobRequest, good: str, bad: str, budget_seconds: float) -> Task:
        if not job.source.git:
            raise InvalidInput(("job.source.git", "a bisection needs a repository"))
        if job.against or all(entry.is_installed for entry in job.benchmarks):
            raise InvalidInput(
                ("job", "needs a file or a command from the repository, and no `against`")
            )
        check_location(job.source.git, "job.source.git")
        with _at_fault("job.source.git"):
            commits = Commits(job.source.git, [good, bad], self._site)
        ends = []
        for field, name in (("good", good), ("bad", bad)):
            with _at_fault(field):
                ends.append(str(commits.repository.resolve(name).commit))
        if ends[0] == ends[1]:
            raise InvalidInput(("bad", "is the same commit as `good`"))
        if not commits.is_ancestor(*ends):
            is_swapped = commits.is_ancestor(*reversed(ends))
            hint = "are the two swapped?" if is_swapped else f"try their merge base, {good}...{bad}"
            raise InvalidInput(("good", f"is not an ancestor of `bad`; {hint}"))
        document = job.model_dump(mode="json", exclude_unset=True)
        task = Task(job=document, good=ends[0], bad=ends[1], budget_seconds=budget_seconds)
        try:
            first = Question(purpose="ends", base=task.good, head=task.bad)
            self._yard.plan(job_for(task, first, None, task.bad, "bisection"))
        except InvalidInput as error:
            raise inside("job", error) from None
        return task


@contextmanager
def _at_fault(field: str) -> Iterator[None]:
    try:
        yield
    except BuildFailed as failure:
        raise InvalidInput((field, str(failure))) from None


def _followed(task: Task, answers: dict[Question, Evidence], asked: Question) -> Evidence | None:
    """What the ends showed, once they have."""
    if (asked.purpose, asked.base, asked.head) == ("ends", task.good, task.bad):
        return None
    ends = [
        y
        for x, y in answers.items()
        if (x.purpose, x.base, x.head) == ("ends", task.good, task.bad)
    ]
    return ends[-1]
