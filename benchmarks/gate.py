"""A/B jobs of 20 cases, beside pytest-benchmark run twice."""

import argparse
import json
import random
import statistics
from collections import defaultdict

from conditions import Scratch, neighbour
from peers import python_with
from scoreboard import score
from workloads import UNITS

from benchyard.stats.paired import LOOKS, PairedRule

CHANGED = list(UNITS)[::2], list(UNITS)[1::2]
FILES = {
    "bench.py": """
import benchyard, planted, workloads

@benchyard.benchmark(params={"name": list(workloads.UNITS)})
def work(name):
    return workloads.case(name, **planted.CASES.get(name, {}))
""",
    "test_peer.py": """
import planted, pytest, workloads

@pytest.mark.parametrize("name", workloads.UNITS)
def test_work(benchmark, name):
    benchmark(workloads.case(name, **planted.CASES.get(name, {})))
""",
}


def repository() -> Scratch:
    scratch = Scratch()
    revisions = {
        "base": {},
        "same": {},
        "slower0": {name: {"repeats": 103} for name in CHANGED[0]},
        "slower1": {name: {"repeats": 103} for name in CHANGED[1]},
        "sometimes": {name: {"slow_every": 10} for name in UNITS},
    }
    for tag, cases in revisions.items():
        scratch.commit(tag, FILES | {"planted.py": f"CASES = {cases}  # {tag}\n"})
    return scratch


def share(label: str, flags: list[bool], target: float = 0, at_most: bool = False) -> None:
    percent, count = 100 * statistics.mean(flags), f"{sum(flags)} of {len(flags)}"
    if target:
        score(f"A/B: {label}, %", percent, target, at_most=at_most, note=count)
    else:
        print(f"  {label}: {count}, {percent:.1f}%")


def ours(scratch: Scratch, jobs: int) -> float:
    """Prints its figures, and returns the seconds for a case."""
    seconds, flagged, caught, missed, undecided = [], [], [], [], []
    covered, absolute = defaultdict(list), defaultdict(list)
    for number in range(jobs):
        for head, changed in (("same", []), (f"slower{number % 2}", CHANGED[number % 2])):
            ran, took = scratch.benchyard("compare", "base", head, "bench.py")
            seconds.append(took / len(UNITS))
            items = {item["params"]["name"]: item for item in ran["comparison"]["items"]}
            if not changed:
                flagged.append(any(x["verdict"] in ("slower", "faster") for x in items.values()))
            caught += [items[name]["verdict"] == "slower" for name in changed]
            missed += [name for name in changed if items[name]["verdict"] != "slower"]
            undecided += [item["verdict"] == "inconclusive" for item in items.values()]
            for name, item in items.items():
                truth = 1.03 if name in changed else 1
                covered[truth].append(item["low"] <= truth <= item["high"])
            for result in ran["results"]:
                if result["side"] == "base":
                    absolute[result["params"]["name"]].append(result["metrics"]["time"])
    share("same-code jobs flagged", flagged)
    share("3% slowdowns caught", caught, 95)
    print("  not caught:", " ".join(sorted(missed)) or "none")
    share("cases inconclusive", undecided, 5, at_most=True)
    for truth, hits in covered.items():
        share(f"paired intervals that cover {truth}", hits)
    hits = [
        time["low"] <= statistics.median(x["value"] for x in times) <= time["high"]
        for times in absolute.values()
        for time in times
    ]
    share("absolute intervals that cover the median of all jobs", hits)
    items = scratch.benchyard("compare", "base", "sometimes", "bench.py")[0]["comparison"]["items"]
    share("one call in ten twice as slow, caught", [x["verdict"] == "slower" for x in items])
    return statistics.mean(seconds)


def resampled(scratch: Scratch, jobs: int = 2000) -> None:
    """A rate under 1% needs more jobs than can be run, so they are drawn from recorded pairs."""
    ran, _ = scratch.benchyard(
        "compare", "base", "same", "bench.py", f"--measure=rounds={LOOKS[-1]}"
    )
    recorded = []
    for item in ran["comparison"]["items"]:
        sides = []
        for key in ("base_result", "head_result"):
            time = scratch.benchyard("result", str(item[key]))[0]["metrics"]["time"]
            samples = iter(time["samples"])
            sides.append([[next(samples) for _ in range(size)] for size in time["round_sizes"]])
        recorded.append(list(zip(*sides, strict=True)))
    rule, draw = PairedRule(0.02, len(UNITS)), random.Random(0)

    def verdict(pairs: list) -> str:
        base, head = zip(
            *(draw.sample(x, 2) for x in draw.choices(pairs, k=LOOKS[-1])), strict=True
        )
        looks = (rule.judge(base[:count], head[:count], count == LOOKS[-1]) for count in LOOKS)
        return next(filter(None, looks)).verdict

    flags = [any(verdict(x) in ("slower", "faster") for x in recorded) for _ in range(jobs)]
    share("same-code jobs flagged, resampled", flags, 1, at_most=True)


def peer(scratch: Scratch) -> float:
    python, medians, seconds = python_with("pytest-benchmark", "numpy"), [], 0.0
    scratch.run("git", "checkout", "base")
    for _ in range(2):
        seconds += scratch.run(
            python, "-m", "pytest", "test_peer.py", "--benchmark-json=peer.json"
        )[1]
        cases = json.loads((scratch.folder / "peer.json").read_text())["benchmarks"]
        medians.append([case["stats"]["median"] for case in cases])
    errors = [abs(after / before - 1) for before, after in zip(*medians, strict=True)]
    share("pytest-benchmark: same-code cases off by more than 2%", [x > 0.02 for x in errors])
    return seconds / len(UNITS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--jobs", type=int, default=4, help="of each kind: same code, and 3% slower"
    )
    parser.add_argument("--noisy", action="store_true", help="with a noisy neighbour")
    options = parser.parse_args()
    scratch = repository()
    with neighbour(options.noisy):
        own, other = ours(scratch, options.jobs), peer(scratch)
        note = f"{own:.2f} s a case against {other:.2f}"
        score("A/B of 20 cases, times as fast as pytest-benchmark twice", other / own, 2, note=note)
        resampled(scratch)


if __name__ == "__main__":
    main()
