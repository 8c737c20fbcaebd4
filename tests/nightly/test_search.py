"""The search on made-up histories, whose A/B jobs are answered from each commit's true time."""

import math
import random

import pytest

from benchyard.orchestrator.bisection.evidence import job_for
from benchyard.orchestrator.bisection.records import Evidence, Question, Task
from benchyard.orchestrator.bisection.search import Search, Unanswered


class World:
    """Commits are numbers. `effects` multiply the time from their commit on."""

    def __init__(self, count=64, effects=(), broken=(), wrong_from=None, noise=0.0, seed=0):
        self.graph = {str(x): [str(x - 1)] if x else [] for x in range(count)}
        self.effects, self.broken = (
            {str(x): y for x, y in dict(effects).items()},
            set(map(str, broken)),
        )
        self.wrong_from, self.noise, self.random = wrong_from, noise, random.Random(seed)
        self.rate = 1
        self.conflicts, self.machine, self.asked = False, 1.0, []

    def parents(self, commit):
        return self.graph[commit]

    def ancestors(self, commit):
        found, waiting = set(), [commit]
        while waiting:
            if (each := waiting.pop()) not in found:
                found.add(each)
                waiting += self.graph[each]
        return found

    def line(self, good, bad):
        known, line = self.ancestors(good), []
        while bad not in known:
            line, bad = [bad, *line], self.graph[bad][0]
        return line

    def answer(self, asked):
        base, head = self.ancestors(asked.base), self.ancestors(asked.head)
        if asked.purpose == "alone":
            head = base | {asked.head}
        common = {"case": "a", "base_works": asked.base not in self.broken}
        if self.broken & {asked.base, asked.head} or (asked.purpose == "alone" and self.conflicts):
            return Evidence(verdict="failed", failures=["syntax"], reason="syntax", **common)
        shows = [
            str(self.wrong_from) in side
            and self.random.random() > (1 - self.rate) ** (asked.pairs or 8)
            for side in (base, head)
        ]
        if any(shows):
            return Evidence(verdict="wrong", case="a", base_works=not shows[0])
        before, after = (math.prod(self.effects.get(x, 1) for x in y) for y in (base, head))
        sigma = self.noise * math.sqrt(24 / (asked.pairs or 24 * (1 + asked.effort) ** 2))
        allowed = math.log1p(asked.threshold or 0.02)
        seen = math.log(after / before) + self.random.gauss(0, sigma)
        verdict = "same" if abs(seen) + 2 * sigma <= allowed else "inconclusive"
        if abs(seen) > max(allowed, 3.3 * sigma):
            verdict = "slower" if seen > 0 else "faster"
        ratio, low, high = (math.exp(seen + x * sigma) for x in (0, -2, 2))
        return Evidence(
            verdict=verdict, ratio=ratio, low=low, high=high, base=before * self.machine, **common
        )

    def search(self, bad=None, **claims):
        task = Task(job={}, good="0", bad=bad or list(self.graph)[-1], budget_seconds=1, **claims)
        answers = {}
        while True:
            search = Search(task, answers, self)
            try:
                search.run()
            except Unanswered as unanswered:
                answers[unanswered.question] = self.answer(unanswered.question)
                self.asked.append(unanswered.question)
                assert len(answers) < 200
            else:
                self.remaining = search.remaining
                return search.standing


@pytest.mark.parametrize("culprit", [1, 2, 31, 62, 63])
def test_it_takes_the_fewest_jobs_and_ends_with_the_parent(culprit):
    world = World(effects={culprit: 1.05})
    found = world.search()
    assert (found.culprit, found.cause, found.share) == (str(culprit), "code", pytest.approx(1))
    assert len(world.asked) <= 8
    assert (world.asked[-1].base, world.asked[-1].head) == (str(culprit - 1), str(culprit))


@pytest.mark.parametrize("effects", [{}, {20: 0.9}, {20: 1.1, 40: 1 / 1.1}])
def test_nothing_is_blamed_between_equal_or_better_ends(effects):
    world = World(effects=effects)
    found = world.search()
    assert (found.culprit, len(world.asked), world.remaining) == (None, 1, [])


@pytest.mark.parametrize("improvement", [10, 50])
def test_an_improvement_on_the_way_is_not_blamed(improvement):
    assert World(effects={30: 1.2, improvement: 0.9}).search().culprit == "30"


def test_it_says_when_the_culprit_is_only_a_part():
    found = World(effects={10: 1.06, 50: 1.05}).search()
    assert found.culprit == "10"
    assert "only about 54% of the whole step" in found.summary


def test_creep_has_no_culprit():
    world = World(effects=dict.fromkeys(range(64), 1.002))
    found = world.search()
    assert (found.culprit, found.cause, len(world.remaining)) == (None, "code", 63)
    assert found.summary.startswith("Could not tell")


@pytest.mark.parametrize("broken", [[29], [31], [30], [15, 31, 32, 33, 47]])
def test_commits_that_do_not_build_are_tried_once_and_got_past(broken):
    world = World(effects={30: 1.05}, broken=broken)
    found = world.search()
    assert found.culprit == "30"
    tried = [x.head for x in world.asked if x.head in world.broken]
    assert tried == found.skipped != []


def test_behind_commits_that_do_not_build_it_gives_the_range():
    for culprit, conflicts in ((30, True), (29, False)):
        world = World(effects={culprit: 1.05}, broken=[28, 29])
        world.conflicts = conflicts
        assert (world.search().culprit, world.remaining) == (None, ["28", "29", "30"])


def test_the_first_wrong_commit_is_found_past_ones_that_fail():
    assert World(wrong_from=41, broken=[31, 42], effects={5: 2}).search().culprit == "41"


@pytest.mark.parametrize(("culprit", "found"), [("s2", "s2"), ("9", "9"), ("6", "6")])
def test_a_merge_is_searched_within(culprit, found):
    world = World(16, effects={culprit: 1.1})
    world.graph = {"s1": ["3"], "s2": ["s1"], "s3": ["s2"]} | world.graph | {"9": ["8", "s3"]}
    assert world.search().culprit == found


@pytest.mark.parametrize(
    ("effects", "machine", "cause"), [({}, 1.2, "machine"), ({}, 1, "noise"), ({9: 1.2}, 1, "code")]
)
def test_a_re_run_tells_the_code_from_the_machine_and_from_noise(effects, machine, cause):
    world = World(effects=effects, noise=0.005)
    world.machine = machine
    found = world.search(kind="slower", levels={"a": (1, 1.2)})
    assert (found.cause, found.culprit) == (cause, "9" if effects else None)


def test_in_noise_it_is_nearly_always_right_and_never_wrong():
    culprits = [World(effects={37: 1.05}, noise=0.012, seed=x).search().culprit for x in range(100)]
    assert set(culprits) <= {"37", None}
    assert culprits.count("37") >= 95


@pytest.mark.parametrize(("rate", "fewest"), [(0.8, 95), (0.5, 85), (0.2, 25), (0.05, 0)])
def test_an_intermittent_fault_blames_no_innocent_commit(rate, fewest):
    culprits = []
    for seed in range(100):
        world = World(wrong_from=37, seed=seed)
        world.rate = rate
        culprits.append(world.search(kind="wrong").culprit)
    assert set(culprits) <= {"37", None}
    assert culprits.count("37") >= fewest


@pytest.mark.parametrize(("stated", "given"), [(1, 10), (20, 60)])
def test_a_second_look_at_the_ends_has_time_for_a_verdict(stated, given):
    job = {
        "source": {"git": "/r"},
        "benchmarks": {"file": "b.py"},
        "measure": {"max_seconds": stated},
    }
    task = Task(job=job, good="a", bad="b", budget_seconds=100)
    again = Question(purpose="ends", base="a", head="b", effort=1)
    assert job_for(task, again, None, "b", "name").benchmarks[0].measure.max_seconds == given
