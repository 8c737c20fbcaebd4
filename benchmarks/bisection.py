"""Finding a 5% slowdown among 64 commits, beside `asv find` on the same repositories."""

import argparse
import json
import random
import re
import statistics
import sys
from functools import partial

from conditions import COMMAND, Scratch, neighbour
from peers import python_with
from scoreboard import score
from workloads import UNITS

COMMITS = 64
FILES = {
    "pyproject.toml": """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "subject"
version = "1"
description = "What is measured"
dependencies = ["numpy"]
""",
    "subject/__init__.py": """
from subject import other, tuning, workloads

def case():
    return workloads.case(tuning.NAME, tuning.REPEATS)
""",
    "subject/other.py": "",
    "bench.py": """
import benchyard, subject

@benchyard.benchmark
def work():
    return subject.case()
""",
    "benchmarks/__init__.py": """
import subject

class Work:
    def setup(self):
        self.run = subject.case()

    def time_work(self):
        self.run()
""",
    "asv.conf.json": json.dumps(
        {
            "version": 1,
            "project": "subject",
            "repo": ".",
            "environment_type": "virtualenv",
            "matrix": {"numpy": []},
            "build_command": ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"],
            # NumPy stays installed, which spares asv most of its time for each commit.
            "install_command": ["in-dir={env_dir} python -m pip install --no-deps {wheel_file}"],
        }
    ),
}


def repository(seed: int) -> tuple[Scratch, str, str]:
    """With its culprit and its workload. A commit beside the culprit does not build.

    A later one wins back a fifth of the loss.
    """
    chance, scratch = random.Random(seed), Scratch()
    name, culprit = list(UNITS)[seed % len(UNITS)], chance.randrange(3, COMMITS - 6)
    broken, better = culprit + chance.choice((-1, 1)), chance.randrange(culprit + 3, COMMITS)
    for folder in ("subject", "benchmarks"):
        (scratch.folder / folder).mkdir()
    (scratch.folder / "workloads.py").rename(scratch.folder / "subject/workloads.py")
    for number in range(COMMITS):
        repeats = 100 if number < culprit else 105 if number < better else 104
        files = FILES | {
            "subject/tuning.py": f"NAME = {name!r}\nREPEATS = {repeats}\n",
            "subject/other.py": "def broken(:\n" if number == broken else "",
            "subject/version.py": f"NUMBER = {number}\n",
        }
        scratch.commit(f"c{number}", files)
    return scratch, scratch.run("git", "rev-parse", f"c{culprit}")[0].strip(), name


def ours(scratch: Scratch, isolated: bool) -> tuple[str | None, float]:
    ends = ("c0", f"c{COMMITS - 1}")
    output, seconds = scratch.run(
        COMMAND, "bisect", *ends, "bench.py", "--json", *["--isolated"] * isolated
    )
    return json.loads(output)["culprit"], seconds


def asv_find(scratch: Scratch) -> tuple[str | None, float]:
    asv = python_with("asv", "virtualenv").with_name("asv")
    scratch.variables = scratch.variables | {"HOME": str(scratch.folder.parent)}
    scratch.run(asv, "machine", "--yes")
    command = (asv, "find", f"c0..c{COMMITS - 1}", "Work.time_work")
    output, seconds = scratch.run(*command, tolerant=True)
    named = re.search(r"Greatest regression found: ([0-9a-f]+)", output)
    return named and named[1], seconds


def report(label: str, outcomes: list[tuple[str, float]]) -> None:
    counts = ", ".join(
        f"{sum(x == word for x, _ in outcomes)} {word}" for word in ("right", "wrong", "unsure")
    )
    median = statistics.median(seconds for _, seconds in outcomes)
    print(f"{label}: {counts} of {len(outcomes)}; median {median:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=20)
    parser.add_argument("--peer", type=int, default=20, help="on how many of them asv runs")
    parser.add_argument("--first", type=int, default=0, help="the first one's seed")
    parser.add_argument("--noisy", action="store_true")
    parser.add_argument("--isolated", action="store_true", help="build each commit, as asv does")
    options = parser.parse_args()
    found: dict[str, list[tuple[str, float]]] = {"benchyard bisect": [], "asv find": []}
    with neighbour(options.noisy):
        for index in range(options.repositories):
            scratch, culprit, name = repository(options.first + index)
            tools = {"benchyard bisect": partial(ours, isolated=options.isolated)} | (
                {"asv find": asv_find} if index < options.peer else {}
            )
            for label, find in tools.items():
                named, seconds = find(scratch)
                outcome = (
                    "unsure" if not named else "right" if culprit.startswith(named) else "wrong"
                )
                found[label].append((outcome, seconds))
                print(f"  {name:14} {label:18} {outcome:7} {seconds:6.1f} s", file=sys.stderr)
    own, peer = found.values()
    report("benchyard bisect", own)
    words = [word for word, _ in own]
    score("Bisection: right culprits, %", 100 * words.count("right") / len(words), 95)
    score("Bisection: wrong culprits", words.count("wrong"), 0, at_most=True)
    if peer:
        report("asv find", peer)
        ratio = sum(x for _, x in peer) / sum(x for _, x in own[: len(peer)])
        score("Bisection: times as fast as `asv find`", ratio, 2, note=f"{len(peer)} repositories")


if __name__ == "__main__":
    main()
