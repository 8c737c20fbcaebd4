"""How soon each page of the dashboard is usable in Chromium, with a million results stored.

Filling the folder takes minutes. It is done once, and goes on where it was stopped.
"""

import argparse
import itertools
import random
import shutil
import statistics
from datetime import UTC, datetime, timedelta
from pathlib import Path

from conditions import TOKEN, serving
from playwright.sync_api import sync_playwright
from scoreboard import score

from benchyard.models import AlertQuery, SeriesQuery, Upload
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.site import Site

NIGHTS, CASES, LARGE = 480, 2000, 10_000
TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def timed(benchmark, seconds, phases=("time",), **more):
    samples = [seconds * random.gauss(1, 0.01) for _ in range(5)]
    metrics = {name: {"unit": "s", "samples": samples} for name in phases}
    return {"benchmark": benchmark, "metrics": metrics, **more}


def revision(age):
    commit = f"{random.Random(str(age)).getrandbits(160):040x}"
    return {"commit": commit, "branch": "main", "time": TODAY - age}


def night(number):
    """One case in fifty gets a tenth slower, each on its own night."""
    age = timedelta(days=NIGHTS - number - 1)
    results = [
        timed(
            f"kernel_{case // 20}",
            1e-4 * (1 + case % 20) * (1.1 if case % 50 == 0 and number > 90 + case // 5 else 1),
            params={"size": 2 ** (case % 20)},
            measured_at=TODAY - age,
        )
        for case in range(CASES)
    ]
    return {"project": "nightly", "revision": revision(age), "results": results}


def sweep(number):
    phases = ("time", "upload", "download", "end_to_end")
    results = [
        timed("gemm", 1e-7 * m * n * cost, phases, params={"m": m, "n": n}, implementation=name)
        for m, n in itertools.product(range(8, 808, 8), range(8, 408, 8))
        for name, cost in (("tuned", 1), ("plain", 3))
    ]
    return {"project": "sweep", "revision": revision(timedelta(3 - number)), "results": results}


def long_history():
    results = [
        timed("decode", 0.01 * (1 + x // 2500 / 10), revision=revision(timedelta(hours=LARGE - x)))
        for x in range(LARGE)
    ]
    return {"project": "long", "results": results}


def fill(yard):
    makers = [
        (long_history,),
        *((sweep, x) for x in range(3)),
        *((night, x) for x in range(NIGHTS)),
    ]
    stored = len(yard.jobs(len(makers)).items)
    for make, *arguments in makers[stored:]:
        device = {"kind": "gpu", "class": "card"}
        yard.intake.upload(Upload.read(make(*arguments) | {"device": device}))
    yard.analyst.catch_up()
    print(f"{sum(x.counts.total for x in yard.jobs(len(makers)).items):,} results")


def paths(yard):
    head, base, _ = (x.id for x in yard.jobs(3, project="sweep").items)
    nightly = yard.jobs(1, project="nightly").items[0].id
    (series,) = yard.history.series(SeriesQuery(project="long"), 1).items
    return {
        "overview": "/",
        "jobs": "/jobs",
        "job": f"/jobs/{head}",
        "sorted": f"/jobs/{head}?sort=-value&search=tuned",
        "charts": f"/jobs/{head}/charts",
        "result": f"/results/{yard.results(head, 1).items[0].id}",
        "search": "/series?search=kernel_7",
        "history": f"/series/{series.id}",
        "alerts": "/alerts",
        "alert": f"/alerts/{yard.watch.alerts(AlertQuery(project='nightly'), 1).items[0].id}",
        "schedules": "/schedules",
        "devices": "/devices",
        "new-job": "/jobs/new",
        "compare-2000": f"/compare?base={nightly - 1}&head={nightly}",
        "compare-10000": f"/compare?base={base}&head={head}",
    }


def time_pages(folder, wanted):
    with serving(folder) as service, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=service.url)
        page.goto(f"/login?token={TOKEN}")
        for name, path in wanted.items():
            first, *later = (milliseconds(page, path) for _ in range(4))
            what = f"Page usable at its first view (ms): {name}"
            score(
                what, first, 300, at_most=True, note=f"later views {statistics.median(later):.0f}"
            )


def milliseconds(page, path):
    """From the start of navigation until its scripts have run and a frame is drawn."""
    assert page.goto(path).status == 200, path
    return page.evaluate(
        """() => new Promise(done => new PerformanceObserver(paints => done(Math.max(
            paints.getEntries().at(-1).startTime,
            performance.getEntriesByType("navigation")[0].loadEventEnd,
        ))).observe({type: "paint", buffered: true}))"""
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", nargs="*")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(data=options.folder)
    yard = Yard(Store(settings.database_url), Site.here(settings))
    fill(yard)
    every = paths(yard)
    time_pages(settings.data, {name: every[name] for name in options.pages or every})
