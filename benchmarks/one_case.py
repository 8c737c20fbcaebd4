"""One case to 1%, as a whole process, beside pyperf with its defaults."""

import argparse
import json
import statistics

from conditions import Scratch, neighbour
from peers import python_with
from scoreboard import score

CASES = {
    "20 ns": ("attribute", 1),
    "pure Python": ("word_count", 100),
    "native": ("digest", 100),
    "memory-bound": ("memory_stream", 1024),
    "bimodal": ("bimodal", 100),
    "1 s": ("big_integers", 150_000),
}
OURS = "import benchyard, workloads\n@benchyard.benchmark\ndef work(): return workloads.case{}\n"
THEIRS = "import pyperf, workloads\npyperf.Runner().bench_func('work', workloads.case{})\n"


def spread(values: list[float]) -> float:
    return statistics.stdev(values) / statistics.mean(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--noisy", action="store_true", help="with a noisy neighbour")
    options = parser.parse_args()
    python, scratch = python_with("pyperf", "numpy"), Scratch()
    # Python compiles its libraries once for each data folder.
    scratch.commit("first", {"ours.py": OURS.format(CASES["native"])})
    scratch.benchyard("run", "ours.py", "--measure=rounds=1")
    with neighbour(options.noisy):
        for label in options.cases:
            case = CASES[label]
            scratch.commit(
                case[0], {"ours.py": OURS.format(case), "theirs.py": THEIRS.format(case)}
            )
            ours, theirs, reached = [], [], 0
            # pyperf takes a minute over the longest.
            for _ in range(min(options.repeats, 2) if label == "1 s" else options.repeats):
                ran, seconds = scratch.benchyard("run", "ours.py")
                ours.append((ran["results"][0]["metrics"]["time"]["value"], seconds))
                reached += ran["results"][0]["info"]["stopped"] == "precision"
                output = scratch.folder / "pyperf.json"
                output.unlink(missing_ok=True)
                _, seconds = scratch.run(python, "theirs.py", "--output", output)
                runs = json.loads(output.read_text())["benchmarks"][0]["runs"]
                theirs.append(
                    (statistics.mean(x for run in runs for x in run.get("values", ())), seconds)
                )
            own, other = (statistics.mean(x for _, x in each) for each in (ours, theirs))
            note = f"{own:.1f} s against {other:.1f}; {reached} of {len(ours)} reached 1%"
            score(f"One case, {label}: times as fast as pyperf", other / own, 5, note=note)
            own, other = (spread([x for x, _ in each]) for each in (ours, theirs))
            what, note = (
                f"One case, {label}: spread over pyperf's",
                f"{own:.1%} against {other:.1%}",
            )
            score(what, own / other, 1, at_most=True, note=note)


if __name__ == "__main__":
    main()
