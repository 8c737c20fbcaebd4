"""Does the service, with its dashboard open, slow what it measures on the same machine?

Each pair is one job run twice: by the service, and by a bare runner while the service, Ray and the
browser are frozen.
"""

import argparse
import math
import random
import shutil
import signal
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from conditions import TOKEN, serving
from playwright.sync_api import sync_playwright
from scoreboard import score

from benchyard import Client
from benchyard.messages import Subject
from benchyard.models import Measure
from benchyard.settings import Settings
from benchyard.stats.summary import trimmed_mean
from benchyard.workers.batch import Recipe, Trial
from benchyard.workers.device_worker import DeviceWorker
from benchyard.workers.devices import cpu
from benchyard.workers.site import Site
from benchyard.workers.sources.build import Build

FILE = """
import benchyard, numpy, workloads

@benchyard.benchmark
def work(name="digest"):
    if name == "matmul":
        matrix = numpy.ones((384, 384))
        return lambda: matrix @ matrix
    return workloads.case(name)
"""
CORES = psutil.cpu_count(logical=False)
CASES = {"digest": 1, "word_count": 1, "memory_stream": 1, "matmul": CORES}
"""With their threads."""
MEASURE = {"rounds": 2, "samples": 60, "warmup_seconds": 0.005}


def served(client: Client, folder: Path) -> dict[str, float]:
    entries = [
        {"file": str(folder / "bench.py"), "params": {"name": name}, "threads": [threads]}
        for name, threads in CASES.items()
    ]
    job = client.wait(client.submit({"benchmarks": entries, "measure": MEASURE}))
    return {x.params["name"]: x.metrics["time"].value for x in client.results(job)}


def bare(worker: DeviceWorker, folder: Path) -> dict[str, float]:
    subject, build = Subject("work", file="bench.py"), Build(folder=str(folder))
    recipe = Recipe(subject=subject, measure=Measure.read(MEASURE), build=build)
    worker.begin([Trial(i, recipe, {"name": x}, "default", CASES[x]) for i, x in enumerate(CASES)])
    outcomes = []
    while len(outcomes) < len(CASES):
        outcomes += worker.advance().outcomes
    worker.end()
    return {list(CASES)[x.position]: x.metrics["time"].estimate.value for x in outcomes}


@contextmanager
def frozen_children() -> Iterator[None]:
    def send(number: int) -> None:
        for each in children:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)

    children = psutil.Process().children(recursive=True)
    try:
        send(signal.SIGSTOP)
        yield
    finally:
        send(signal.SIGCONT)


def measure(folder: Path, count: int) -> list[list[dict[str, float]]]:
    shutil.copy(Path(__file__).with_name("workloads.py"), folder)
    (folder / "bench.py").write_text(FILE)
    data = folder / "data"
    worker = DeviceWorker(next(cpu.discover(data)), Site.here(Settings(data=data)))
    with serving(data) as service, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with closing(browser), Client(service.url, TOKEN) as client:
            # Its overview keeps itself up to date.
            browser.new_page().goto(f"{service.url}/login?token={TOKEN}")
            served(client, folder)
            pairs = []
            for _ in range(count):
                before = served(client, folder) if random.getrandbits(1) else None
                with frozen_children():
                    alone = bare(worker, folder)
                pairs.append([alone, before or served(client, folder)])
            return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=60)
    with tempfile.TemporaryDirectory() as folder:
        pairs = measure(Path(folder), parser.parse_args().pairs)
    logs = {x: [math.log(beside[x] / alone[x]) for alone, beside in pairs] for x in CASES}
    rows = {f"{name} on {CASES[name]} of {CORES} cores": logs[name] for name in CASES}
    rows["all cases"] = list(map(statistics.fmean, zip(*logs.values(), strict=True)))
    for label, values in rows.items():
        centre, reach = trimmed_mean(values, 0.95)
        what, note = f"Slowed by the service, %: {label}", f"within {reach:.2%}, at 95%"
        score(what, 100 * math.expm1(centre), 0.5, at_most=True, note=note)


if __name__ == "__main__":
    main()
