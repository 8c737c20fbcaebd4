"""Which A/B job to run next, and what those so far add up to. It is replayed from the start."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

from benchyard.models.bisection import Purpose
from benchyard.models.wording import ratio_in_words
from benchyard.orchestrator.bisection.records import Evidence, Question, Standing, Task
from benchyard.stats.paired import TIME_THRESHOLD

_MACHINE = "It is the machine or its environment"
_EFFORTS = (0, 1)
_PAIRS = (8, 24, 72)
_PAIRS_FOR_A_FAULT = (3, 4, 40)
_MOST_OF_IT = 0.7
_FAULTS = {"wrong": "gives a wrong output", "failed": "fails"}


class History(Protocol):
    def line(self, good: str, bad: str) -> list[str]:
        """The first parents of `bad` that `good` lacks, oldest first."""

    def parents(self, commit: str) -> list[str]: ...


class Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Search:
    def __init__(self, task: Task, answers: Mapping[Question, Evidence], history: History) -> None:
        self._task, self._answers, self._history = task, answers, history
        self.standing = Standing()
        self.remaining = history.line(task.good, task.bad)
        self._ends = Evidence(verdict="inconclusive")

    def run(self) -> None:
        """Raises `Unanswered` until it is done. `standing` says how far it has got."""
        self._ends = ends = self._compare_the_ends()
        self.standing.case = ends.case or None
        if not self._is_in_the_code():
            if self.standing.cause or ends.verdict in ("same", "faster"):
                self.remaining = []
            return
        self.standing.cause, whole = "code", self.remaining
        self.standing.summary = f"It is the code: {self._said(ends)}. Searching for the commit."
        # A wrong turn shows when its culprit is no worse than its parent. Then all is done anew.
        for effort in _EFFORTS:
            self.remaining = whole
            if self._find(self._task.good, self._task.bad, effort):
                return
        self.remaining = whole
        why = "built up slowly" if ends.verdict == "slower" else "an intermittent fault"
        self._give_up(f"no single commit is surely worse than its parent; it may be {why}")

    def _compare_the_ends(self) -> Evidence:
        task = self._task
        is_timed = task.kind in (None, "slower")
        halves = (_half(after / before) for before, after in task.levels.values())
        threshold = min([TIME_THRESHOLD, *halves]) if task.levels else None
        for effort in _EFFORTS:
            asked = Question(
                purpose="ends",
                base=task.good,
                head=task.bad,
                effort=effort,
                threshold=threshold,
                is_timed=is_timed,
                pairs=None if is_timed else _PAIRS[0],
            )
            ends = self._ask(asked)
            if not is_timed or ends.verdict != "inconclusive" or self._rules_out_the_code(ends):
                break
        return ends

    def _rules_out_the_code(self, ends: Evidence) -> bool:
        if ends.case not in self._task.levels or ends.high is None:
            return False
        before, after = self._task.levels[ends.case]
        return ends.verdict in ("same", "faster") or ends.high < 1 + _half(after / before)

    def _is_in_the_code(self) -> bool:
        ends, task, standing = self._ends, self._task, self.standing
        is_fault = task.kind in _FAULTS
        sought = (task.kind,) if task.kind else ("slower", *_FAULTS)
        if ends.base_works and ends.verdict in sought and task.good != task.bad:
            return True
        if is_fault and not ends.base_works and ends.verdict == task.kind:
            standing.cause = "machine"
            standing.summary = f"{_MACHINE}: the old commit {_FAULTS[ends.verdict]} now too."
        elif not ends.base_works:
            self._give_up(f"the good end cannot be measured: {ends.reason or ends.verdict}")
        elif is_fault and ends.verdict not in _FAULTS:
            self._give_up("it did not happen again")
        elif ends.base and self._rules_out_the_code(ends):
            before, after = task.levels[ends.case]
            is_slow = abs(ends.base - after) < abs(ends.base - before)
            standing.cause = "machine" if is_slow else "noise"
            standing.summary = (
                f"{_MACHINE if is_slow else 'It was noise'}: the old commit is now "
                f"{ratio_in_words(ends.base / before)[0]} from its old level, "
                f"and against it {self._said(ends)}."
            )
        elif ends.verdict in ("same", "faster"):
            standing.summary = f"There is nothing to find: at the bad end, {self._said(ends)}."
        else:
            self._give_up(f"at the bad end, {self._said(ends)}")
        return False

    def _find(self, good: str, bad: str, effort: int) -> bool:
        """False if what it found was not borne out."""
        last_good, suspects = self._narrow(good, bad, effort)
        if suspects[1:]:
            return self._past_skipped(last_good, suspects, effort)
        parent, *merged = self._history.parents(suspects[0])
        proof = self._test("parent", parent, suspects[0], effort)
        if not self._shows(proof):
            return False
        # The merge stands, unless one of the commits that it brought in can be convicted.
        if not any(self._convicts_within(parent, tip, effort) for tip in merged):
            self._convict(suspects[0], proof, "against its parent")
        return True

    def _convicts_within(self, parent: str, tip: str, effort: int) -> bool:
        side = self._history.line(parent, tip)
        for fork in self._history.parents(side[0])[:1] if side else ():
            if self._shows(self._test("ends", fork, tip, effort)):
                self._find(fork, tip, effort)
        return bool(self.standing.culprit)

    def _narrow(self, good: str, bad: str, effort: int) -> tuple[str, list[str]]:
        """The last good commit, and those after it up to the first bad one that can be measured."""
        commits = [good, *self._history.line(good, bad)]
        low, high = 0, len(commits) - 1
        while untried := [
            x for x in range(low + 1, high) if commits[x] not in self.standing.skipped
        ]:
            self.remaining = commits[low + 1 : high + 1]
            middle = min(untried, key=lambda x: abs(2 * x - low - high))
            is_bad = self._is_bad(good, commits[middle], effort)
            if is_bad is None:
                self.standing.skipped.append(commits[middle])
            else:
                low, high = (low, middle) if is_bad else (middle, high)
        self.remaining = commits[low + 1 : high + 1]
        return commits[low], self.remaining

    def _is_bad(self, good: str, commit: str, effort: int) -> bool | None:
        """None for a commit that cannot be measured."""
        if self._ends.verdict != "slower":
            found = self._test("middle", good, commit, effort)
            return self._shows(found) or (False if self._works(found) else None)
        # Telling no step from the whole one takes far fewer pairs than a verdict does, and the
        # test against the parent catches a mistake.
        whole = self._ends.ratio or 1
        for pairs in _PAIRS[effort:]:
            found = self._ask(
                Question(purpose="middle", base=good, head=commit, effort=effort, pairs=pairs)
            )
            if not (self._works(found) and found.ratio and found.low and found.high):
                return None
            is_bad = found.ratio > math.sqrt(whole)
            # The second search is made because of a mistake, and so takes more care.
            floor, ceiling = (math.sqrt(whole),) * 2 if effort else (1, whole)
            if found.low > floor if is_bad else found.high < ceiling:
                break
        # If it is still unsure it lies about halfway, and each side holds a part of the step.
        return is_bad

    @staticmethod
    def _works(found: Evidence) -> bool:
        return found.base_works and found.verdict in ("same", "faster", "slower", "inconclusive")

    def _past_skipped(self, last_good: str, suspects: list[str], effort: int) -> bool:
        """Only the last of the suspects builds. Its own changes may still apply without theirs."""
        alone = self._test("alone", last_good, suspects[-1], effort)
        if self._shows(alone):
            self._convict(suspects[-1], alone, "with its changes alone on the last good commit")
            return True
        together = self._test("parent", last_good, suspects[-1], effort)
        if not self._shows(together):
            return False
        if len(suspects) == 2 and self._is_innocent(last_good, suspects[1], effort):
            how = "it does not build, so with the next commit, whose changes alone do nothing"
            self._convict(suspects[0], together, how)
        else:
            self._give_up(
                f"it is one of {len(suspects)} commits, and only the last can be measured"
            )
        return True

    def _is_innocent(self, last_good: str, commit: str, effort: int) -> bool:
        """Even with every line that it shares with the commit before it."""
        found = self._test("alone", last_good, commit, effort, takes_conflicts=True)
        if self._ends.verdict == "slower":
            return found.base_works and found.verdict in ("same", "faster")
        # A few clean runs do not clear a commit of a fault that may be intermittent.
        sides = {"base": last_good, "head": commit, "takes_conflicts": True, "is_timed": False}
        long = Question(purpose="alone", effort=effort, pairs=_PAIRS_FOR_A_FAULT[-1], **sides)
        return self._works(found) and self._works(self._ask(long))

    def _test(
        self, purpose: Purpose, base: str, head: str, effort: int, takes_conflicts: bool = False
    ) -> Evidence:
        """With more rounds if it is unsure."""

        def ask(**how: Any) -> Evidence:
            sides = {"base": base, "head": head, "takes_conflicts": takes_conflicts}
            return self._ask(Question(purpose=purpose, **sides, **how))

        if self._ends.verdict != "slower":
            # A fault may be intermittent. Its culprit must show it readily, and its parent never.
            for pairs in (_PAIRS[effort],) if purpose == "middle" else _PAIRS_FOR_A_FAULT:
                found = ask(effort=effort, pairs=pairs, is_timed=False)
                if not self._shows(found):
                    break
            return found
        if (base, head, effort) == (self._task.good, self._task.bad, 0) and purpose != "alone":
            return self._ends
        # A culprit may be only a part of the step.
        half = _half(self._ends.ratio or 1)
        for more in (2 * effort, 2 * effort + 1):
            found = ask(effort=more, threshold=min(half, max(half / 2, TIME_THRESHOLD)))
            if found.verdict != "inconclusive":
                break
        return found

    def _shows(self, found: Evidence) -> bool:
        """A commit that fails in some other way is not the one that is sought."""
        ends = self._ends
        is_alike = ends.verdict != "failed" or found.failures == ends.failures
        return found.base_works and found.verdict == ends.verdict and is_alike

    def _convict(self, commit: str, proof: Evidence, how: str) -> None:
        standing, self.remaining = self.standing, [commit]
        standing.culprit, standing.ratio = commit, proof.ratio
        standing.summary = f"The culprit is {commit[:10]}: {self._said(proof)}, {how}."
        claimed = self._task.levels.get(self._ends.case)
        whole = max(self._ends.ratio or 1, claimed[1] / claimed[0] if claimed else 1)
        if proof.ratio and proof.high and whole > 1:
            standing.share = min(math.log(proof.ratio) / math.log(whole), 1)
            if standing.share < _MOST_OF_IT and proof.high < whole:
                standing.summary += (
                    f" That is only about {standing.share:.0%} of the whole step of "
                    f"{ratio_in_words(whole)[0]}."
                )
        if proof.definition_changed:
            standing.summary += " It changes the benchmark itself."

    def _give_up(self, reason: str) -> None:
        self.standing.summary = f"Could not tell: {reason}."

    def _said(self, found: Evidence) -> str:
        if found.ratio is None or found.verdict in _FAULTS:
            return f"{found.case} {_FAULTS.get(found.verdict) or f'is {found.verdict}'}" + (
                f" ({found.reason.splitlines()[0][:200]})" if found.reason else ""
            )
        change, interval = ratio_in_words(found.ratio, found.low, found.high)
        return f"{found.case} is {found.verdict}, {change}" + (f" ({interval})" if interval else "")

    def _ask(self, question: Question) -> Evidence:
        if question not in self._answers:
            raise Unanswered(question)
        return self._answers[question]


def _half(ratio: float) -> float:
    """Halfway on logarithms, as a threshold."""
    return min(math.expm1(abs(math.log(ratio)) / 2), 9)
