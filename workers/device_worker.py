"""Runs batches of trials on one device. A plain class: the service wraps it in a Ray actor."""

import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing

from benchyard.errors import BuildFailed
from benchyard.messages import DeviceSpec
from benchyard.workers.attempt import Attempt
from benchyard.workers.batch import Outcome, Progress, Trial
from benchyard.workers.building import Builder
from benchyard.workers.ceilings import Rooflines
from benchyard.workers.contests import Pairing, Solo
from benchyard.workers.environment import describe_environment
from benchyard.workers.runner_pool import RunnerPool, Seat
from benchyard.workers.site import Site
from benchyard.workers.surveying import survey

LEASE_SECONDS = 30.0
_HOLD_SECONDS = 0.1
"""Outcomes are handed over together, but none is held for longer than this."""
_QUIET_SECONDS = 0.5

_Steps = Generator[list[Outcome] | None]


class DeviceWorker:
    """It starts a round only inside `advance`, so it stops by itself when nobody asks."""

    def __init__(self, device: DeviceSpec, site: Site) -> None:
        self._device, self._site = device, site
        self._steps: _Steps | None = None

    def begin(self, trials: Sequence[Trial]) -> None:
        self.end()
        self._steps = self._run(trials)

    def advance(self) -> Progress:
        """Work for a fraction of a second. A round that takes longer goes on meanwhile."""
        if self._steps is None:
            raise RuntimeError("this worker has no batch")
        outcomes, until = [], time.monotonic() + _QUIET_SECONDS
        for ended in self._steps:
            if ended:
                outcomes += ended
                until = min(until, time.monotonic() + _HOLD_SECONDS)
            if time.monotonic() >= until:
                return Progress(outcomes, done=False)
        return Progress(outcomes, done=True)

    def end(self) -> None:
        """Kill whatever still runs."""
        if self._steps:
            self._steps.close()
        self._steps = None

    def _run(self, trials: Sequence[Trial]) -> _Steps:
        with ExitStack() as held, closing(RunnerPool(self._device, self._site)) as pool:
            builder = Builder(self._site, pool, held)
            if trials and trials[0].recipe.surveys:
                yield [(yield from survey(trials[0], builder, pool))]
                return
            attempts: dict[int, list[Attempt]] = {}
            for trial in trials:
                try:
                    workspace = yield from builder.workspace(trial.recipe.build)
                except BuildFailed as failure:
                    yield [Outcome(trial.position, "failed", str(failure), log=failure.log)]
                    continue
                # Two implementations share an interpreter. Two revisions cannot, so none do.
                seat = Seat.of(
                    trial.recipe.subject, workspace, trial.threads, trial.recipe.revision_side
                )
                group = trial.position if trial.pair is None else trial.pair
                attempts.setdefault(group, []).append(Attempt(trial, seat))
            environment = describe_environment(self._device)
            contests = [
                Solo(sides[0], environment)
                if len(sides) == 1
                else Pairing(sides[0], sides[1], environment)
                for sides in attempts.values()
            ]
            own = yield from builder.workspace(None)
            yield from _in_passes(
                contests, pool, Rooflines(self._device, self._site.cache, pool, own)
            )


def _in_passes(contests: list[Solo | Pairing], pool: RunnerPool, rooflines: Rooflines) -> _Steps:
    """Each pass gives every undecided trial one step. The first takes what fits into the lease."""
    first_pass, promised = True, 0.0
    while contests:
        undecided, start_seconds = [], pool.seconds_to_start_a_pass / len(contests)
        for contest in contests:
            if first_pass and promised > LEASE_SECONDS:
                break
            outcomes = yield from contest.step(pool, start_seconds)
            if outcomes:
                promised += sum(sum(attempt.round_seconds) for attempt in contest.attempts)
            else:
                undecided.append(contest)
                promised += contest.expected_seconds()
            placed, sides = [], {x.trial.position: x for x in contest.attempts}
            for outcome in outcomes:
                placed.append((yield from rooflines.place(outcome, sides[outcome.position])))
            yield placed
        contests, first_pass = undecided, False
        pool.next_pass()
