"""100,000 trials through one service: do its memory, descriptors and disk stay flat?"""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from conditions import TOKEN, serving
from scoreboard import score
from service import noops

from benchyard import Client

TRIALS_IN_A_JOB = 2000


def megabytes(folder: Path, pattern: str = "**/*") -> float:
    total = 0
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):
            total += path.lstat().st_blocks * 512
    return total / 1e6


def footprint(service: psutil.Process, folder: Path) -> dict[str, float]:
    """Between jobs, when no runner is alive."""
    ray = service.children(recursive=True)
    (home,) = {x.environ()["HOME"] for x in ray if x.name() == "raylet"}
    database = megabytes(folder, "benchyard.db*")
    return {
        "service MB": service.memory_info().rss / 1e6,
        "Ray MB": sum(x.memory_info().rss for x in ray) / 1e6,
        "processes": 1 + len(ray),
        "threads": sum(x.num_threads() for x in (service, *ray)),
        "descriptors": sum(x.num_fds() for x in (service, *ray)),
        "Ray's folder MB": megabytes(Path(home)),
        "caches MB": megabytes(folder) - database,
        "database MB": database,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    trials, lines = parser.parse_args().trials, []
    with tempfile.TemporaryDirectory() as folder, serving(folder) as service:
        client = Client(service.url, TOKEN)
        for done in range(TRIALS_IN_A_JOB, trials + 1, TRIALS_IN_A_JOB):
            job = client.wait(client.submit(noops(TRIALS_IN_A_JOB)))
            assert job.counts.ok == TRIALS_IN_A_JOB, job
            figures = {"trials": done} | footprint(service.process, Path(folder))
            if not lines:
                print("  ".join(figures))
            print("  ".join(f"{y:{len(x)}.{x.endswith('MB'):d}f}" for x, y in figures.items()))
            lines.append(figures)
    # Caches fill at first.
    halfway, last = lines[len(lines) // 2], lines[-1]
    for name in ("service MB", "Ray MB", "descriptors"):
        growth = 100 * (last[name] / halfway[name] - 1)
        score(f"Soak: growth of {name} in its second half, %", growth, 5, at_most=True)


if __name__ == "__main__":
    main()
