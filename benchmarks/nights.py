"""Record real noise: the same workloads, measured again and again, each time in a new process.

    python benchmarks/nights.py nights.jsonl --count 900

Each line is one night: the seconds of each workload. Lines are appended, so it can be resumed.
"""

import argparse
import json
import multiprocessing
import statistics
import time
import timeit
from pathlib import Path

SAMPLES = 5
SAMPLE_SECONDS = 0.001


def measure(path: Path) -> None:
    from workloads import UNITS

    night = {}
    for name, unit in UNITS.items():
        timer, calls = timeit.Timer(unit()), 1
        timer.timeit(20)
        while timer.timeit(calls) < SAMPLE_SECONDS / 2:
            calls *= 2
        night[name] = statistics.median(timer.repeat(SAMPLES, calls)) / calls
    with path.open("a") as file:
        print(json.dumps(night), file=file)


def read(path: Path) -> dict[str, list[float]]:
    nights = [json.loads(line) for line in path.read_text().splitlines()]
    return {name: [night[name] for night in nights] for name in nights[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--count", type=int, default=900)
    parser.add_argument("--pause", type=float, default=1.5, help="seconds between nights")
    options = parser.parse_args()
    for night in range(options.count):
        time.sleep(options.pause if night else 0)
        process = multiprocessing.get_context("spawn").Process(target=measure, args=[options.path])
        process.start()
        process.join()


if __name__ == "__main__":
    main()
