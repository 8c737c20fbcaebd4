"""Each feature at a usual size and at ten times that, to see what grows faster than its work.

The steps run in order on one service, so each meets what the earlier ones have stored.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil
import store_servers as servers
from conditions import COMMAND, Scratch
from scoreboard import score
from store_work import time_of

from benchyard import Client

Clock = Callable[..., float]
SCALES = (1, 10)
NIGHTS = 20
_TOO_SHORT_SECONDS = 0.05
"""Less is taken as this much, since its growth would be noise."""
_BENCHMARK = "import benchyard\n\n@benchyard.benchmark\ndef nothing():\n    return lambda: None\n"


class Step(NamedTuple):
    name: str
    action: Callable[[], object]
    grows: bool = True
    """Whether its work grows with the size."""


class Figure(NamedTuple):
    seconds: float
    megabytes: float
    grows: bool


def night(number: int, cases: int) -> dict:
    """Two metrics, 1 to 8 samples, heavy tails, failures, steps, and every fifth on a branch."""
    chance, results = random.Random(number), []
    for case in range(cases):
        level = (1 + case % 89) * (1.2 if case % 23 == 0 and number > 8 + case % 7 else 1)
        times = [level * (1 + chance.expovariate(50)) for _ in range(1 + case % 8)]
        metrics = {"time": ("us", times), "allocated": ("kB", [case % 13])}
        results.append(
            {
                "benchmark": f"größe/{case % 41}",
                "params": {"n": case, "layout": "nchw" if case % 2 else "nhwc"},
                "status": "failed" if chance.random() < 0.002 else "ok",
                "metrics": {x: {"unit": unit, "samples": y} for x, (unit, y) in metrics.items()},
            }
        )
    branch = "try" if number % 5 == 2 else "main"
    return _upload("nightly", results) | {"revision": _revision(number, branch)}


def _upload(project: str, results: list[dict]) -> dict:
    return {"project": project, "device": {"kind": "gpu", "class": "card"}, "results": results}


def _revision(number: int, branch: str = "main") -> dict:
    commit = f"{random.Random(number).getrandbits(160):040x}"
    return {"commit": commit, "branch": branch, "time": time_of(number / 24).isoformat()}


def nights(service: Service, scale: int) -> Iterator[Step]:
    client, get, cases = service.client, service.get, 500 * scale
    uploads = [night(x, cases) for x in range(NIGHTS + 1)]
    yield Step("Client: 20 uploads of 500", lambda: [client.upload(x) for x in uploads[:NIGHTS]])
    yield Step("REST: detection over 1,000 series", lambda: get("/api/v1/alerts"))
    job = client.upload(uploads[NIGHTS]).id
    yield Step("REST: the same, a night later", lambda: get("/api/v1/alerts"))
    yield Step("CLI: alerts", lambda: service.run("alerts"))
    yield Step("Page: alerts", lambda: get("/alerts"), grows=False)
    yield Step("Page: overview", lambda: get("/"), grows=False)
    yield Step("Page: search of 1,000 series", lambda: get("/series?search=nchw+n=499"))
    yield Step("Client: list 1,000 series", client.series)
    yield Step("Client: results of a job of 500", lambda: client.results(job))
    yield Step("Page: that job", lambda: get(f"/jobs/{job}"))
    yield Step("CLI: its report", lambda: service.run("report", job, "-o", "report.html"))
    yield Step("Page: comparing two such", lambda: get(f"/compare?base={job - 1}&head={job}"))
    yield Step("Client: it against its history", lambda: client.compare(None, job))
    yield Step("REST: deleting it", lambda: service.http.delete(f"/jobs/{job}"))


def history(service: Service, scale: int) -> Iterator[Step]:
    chance = random.Random(0)
    results = [
        {"benchmark": "decode", "revision": _revision(x // 2)}
        | {"metrics": {"time": {"unit": "ms", "samples": [chance.gauss(9 + x // 700, 0.1)]}}}
        for x in range(1000 * scale)
    ]
    client = service.client
    yield Step("Client: upload 1,000 points", lambda: client.upload(_upload("long", results)))
    (series,) = client.series({"project": "long"})
    yield Step("Page: their history", lambda: service.get(f"/series/{series.id}"))
    yield Step("Client: their history", lambda: client.history(series))
    yield Step("CLI: their history", lambda: service.run("history", "--series", series.id))


def transfers(service: Service, scale: int) -> Iterator[Step]:
    run, chance = service.run, random.Random(0)
    rows = [
        {"name": f"BM_Sort<int>/{x}", "iterations": 9, "time_unit": "ns"}
        | dict.fromkeys(("real_time", "cpu_time"), chance.lognormvariate(5, 2))
        for x in range(2000 * scale)
    ]
    document = {"context": {"num_cpus": 2}, "benchmarks": rows}
    (service.folder / "google.json").write_text(json.dumps(document))

    def export(format: str) -> None:
        run("export", "--project", "a", "--format", format, "-o", format)

    yield Step("CLI: import 2,000 new cases", lambda: run("import", "google.json", "--project=a"))
    yield Step("REST: detection over those", lambda: service.get("/api/v1/alerts"))
    for format in ("csv", "jsonl", "full"):
        yield Step(f"CLI: export them, {format}", lambda format=format: export(format))
    yield Step("CLI: import the full export", lambda: run("import", "full", "--project=b"))
    assert service.client.jobs(1, "b")[0].counts.ok == len(rows)
    yield Step("Client: delete that project", lambda: service.client.delete_project("b"))
    service.get("/api/v1/alerts")


def checkouts(service: Service, scale: int) -> Iterator[Step]:
    chance, scratch = random.Random(0), Scratch()
    files = {f"file_{x}.txt": chance.randbytes(4000).hex() for x in range(300 * scale)}
    scratch.commit("first", files | {"bench.py": _BENCHMARK})
    job = {"source": {"git": f"file://{scratch.folder}"}, "python": sys.executable}
    job |= {"benchmarks": [{"file": "bench.py"}], "measure": {"rounds": 1, "samples": 1}}

    def run() -> None:
        assert service.client.wait(service.client.submit(job)).counts.ok == 1

    yield Step("Client: a first check-out of 300 files", run)
    yield Step("Client: a cached one", run, grows=False)


def sweep(service: Service, scale: int) -> Iterator[Step]:
    client = service.client
    entry = {"name": "noop", "params": {"seed": list(range(10_000 * scale))}}
    request = {"benchmarks": [entry], "measure": {"rounds": 1, "samples": 1}}
    yield Step("Client: dry run of 10,000 trials", lambda: client.plan(request))
    yield Step("Client: submit them", lambda: client.submit(request))
    job = client.jobs(1)[0].id
    paths = [
        "/",
        f"/jobs/{job}",
        "/devices",
        "/api/v1/jobs",
        f"/api/v1/jobs/{job}/results?limit=50",
    ]

    def read() -> None:
        with ThreadPoolExecutor(10) as readers:
            list(readers.map(service.get, paths * 20))

    yield Step("Ten readers meanwhile, 100 requests", read, grows=False)
    yield Step("Client: cancel them", lambda: client.cancel(job))
    yield Step("Page: that cancelled job", lambda: service.get(f"/jobs/{job}"))


class Service:
    """The ways into one `benchyard serve`."""

    def __init__(self, served: servers.Served, folder: Path) -> None:
        self.http, self.folder, self._served = served.http, folder, served
        self.client = Client(served.url, servers.TOKEN)
        self._command_kilobytes = 0

    def get(self, path: str) -> None:
        self.http.get(self._served.url + path)

    def run(self, *arguments: object) -> None:
        variables = {"BENCHYARD_URL": self._served.url, "BENCHYARD_TOKEN": servers.TOKEN}
        # GNU time. The kernel counts this process's memory in a child's peak, but no grandchild's.
        command = ["/usr/bin/time", "-f", "%M", COMMAND, *map(str, arguments)]
        options = {"env": os.environ | variables, "cwd": self.folder, "capture_output": True}
        done = subprocess.run(command, check=False, **options)
        assert done.returncode == 0, done.stderr
        self._command_kilobytes = int(done.stderr.split()[-1])

    def measure(self, step: Step, clock: Clock) -> Figure:
        """The memory is the service's peak during the step, or the command's if that is higher."""
        own = Path(f"/proc/{self._served.pid}")
        (own / "clear_refs").write_text("5")
        self._command_kilobytes, started = 0, clock(self._served.pid)
        step.action()
        seconds = clock(self._served.pid) - started
        peak = int((own / "status").read_text().partition("VmHWM:")[2].split()[0])
        return Figure(seconds, max(peak, self._command_kilobytes) / 1000, step.grows)


def wall(*_: int) -> float:
    return time.perf_counter()


def cpu(*services: int) -> float:
    return sum(os.times()[:4]) + sum(sum(psutil.Process(x).cpu_times()[:2]) for x in services)


def figures(
    database: servers.Database, scale: int, parts: list[Callable], clock: Clock
) -> dict[str, Figure]:
    found, url = {}, database.url(f"wide_{scale}")
    with tempfile.TemporaryDirectory() as name:
        with servers.benchyard(url, Path(name, "data")) as served:
            service = Service(served, Path(name))
            for step in (step for part in parts for step in part(service, scale)):
                found[step.name] = service.measure(step, clock)
        started = clock()
        with servers.benchyard(url, Path(name, "data")) as served:
            memory = psutil.Process(served.pid).memory_info().rss / 1e6
            seconds = clock(served.pid) - started
            found["Start-up until ready, with all that"] = Figure(seconds, memory, False)
    return found


def excess(small: Figure, large: Figure) -> float:
    """The growth of its time over that of its work."""
    usual, tenfold = (max(x.seconds, _TOO_SHORT_SECONDS) for x in (small, large))
    return tenfold / usual / (SCALES[1] / SCALES[0] if small.grows else 1)


def report(tables: dict[str, list[dict[str, Figure]]]) -> None:
    print(f"{'':42}" + "".join(f"{name:>38}" for name in tables))
    print(f"{'Work':>42}" + f"{'s':>9}{'10x':>7}{'growth':>8}{'MB':>8}{'10x':>6}" * len(tables))
    for name, first in next(iter(tables.values()))[0].items():
        cells = (
            f"{a.seconds:9.2f}{b.seconds:7.2f}{b.seconds / max(a.seconds, 1e-3):8.1f}"
            f"{a.megabytes:8.0f}{b.megabytes:6.0f}"
            for a, b in ([x[name] for x in sizes] for sizes in tables.values())
        )
        print(f"{name:39}{10 if first.grows else 1:3}" + "".join(cells))
    for database, (small, large) in tables.items():
        worst = max(small, key=lambda x: excess(small[x], large[x]))
        what = f"Worst growth of time over work, {database}"
        score(what, excess(small[worst], large[worst]), 1.5, at_most=True, note=worst)
        usual, tenfold = (max(x.megabytes for x in each.values()) for each in (small, large))
        what = f"Peak memory at the usual size, {database} (MB)"
        score(what, usual, 300, at_most=True, note=f"{tenfold:.0f} at ten times that")


def main() -> None:
    parts = {x.__name__: x for x in (nights, history, transfers, checkouts, sweep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=servers.KINDS, default=servers.KINDS)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    hint = "for a busy machine: CPU time of the service and its client, but not of PostgreSQL"
    parser.add_argument("--cpu", action="store_const", const=cpu, default=wall, help=hint)
    options, tables = parser.parse_args(), {}
    for name in options.databases:
        with tempfile.TemporaryDirectory() as folder:
            # PostgreSQL may run as another user.
            Path(folder).chmod(0o711)
            database, chosen = servers.KINDS[name](Path(folder)), [parts[x] for x in options.parts]
            with database.running():
                tables[name] = [figures(database, x, chosen, options.cpu) for x in SCALES]
    report(tables)


if __name__ == "__main__":
    main()
