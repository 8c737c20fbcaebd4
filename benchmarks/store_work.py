"""What is stored: machines that each upload the same 500 cases every night."""

import hashlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np

from benchyard import limits
from benchyard.models import Upload
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.site import Site

CASES = 500
SAMPLES = 10
PROJECT = "nightly"
_FIRST_NIGHT = datetime(2023, 1, 1, tzinfo=UTC)


def time_of(night: float) -> datetime:
    return _FIRST_NIGHT + timedelta(days=night)


def samples(night: int, machine: int, cases: int) -> list[list[float]]:
    """Seconds, with 1% of noise between nights. One case in ten gets 10% slower on some night."""
    case, random = np.arange(cases), np.random.default_rng([night, machine])
    is_slower = (case % 10 == 0) & (night >= 50 + case * 37 % 900)
    level = 1e-4 * (1 + case % 97) * (1 + 0.1 * is_slower) * random.lognormal(0, 0.01, cases)
    return (level[:, None] * random.lognormal(0, 0.02, (cases, SAMPLES))).tolist()


def upload(night: int, machine: int = 0, cases: int = CASES) -> dict:
    when = time_of(night).isoformat()
    commit = hashlib.sha1(str(night).encode()).hexdigest()
    return {
        "project": PROJECT,
        "name": f"{cases} on machine {machine}",
        "revision": {"commit": commit, "branch": "main", "time": when},
        "device": {"kind": "cpu", "class": f"machine {machine}"},
        "environment": {"driver": f"1.{night // 200}"},
        "results": [
            {
                "benchmark": f"kernel_{case // 10}",
                "params": {"n": 2 ** (case % 10)},
                "metrics": {"time": {"unit": "s", "samples": values}},
            }
            for case, values in enumerate(samples(night, machine, cases))
        ],
    }


def lnt_report(night: int, cases: int = CASES) -> dict:
    when = time_of(night).strftime("%Y-%m-%d %H:%M:%S")
    return {
        "format_version": "2",
        "machine": {"name": "machine-0"},
        "run": {"start_time": when, "end_time": when, "llvm_project_revision": str(night)},
        "tests": [
            {"name": f"kernel_{case // 10}/n={2 ** (case % 10)}", "execution_time": values}
            for case, values in enumerate(samples(night, 0, cases))
        ],
    }


def fill(url: str, nights: int, machines: int) -> None:
    """As the service would, without HTTP. It goes on where it was interrupted."""
    with closing(Store(url)) as store:
        yard = Yard(store, Site.here(Settings()))
        stored = len(store.jobs.newest(limits.EVERYTHING, None, PROJECT, None))
        for number in range(stored, nights * machines):
            yard.intake.upload(Upload.read(upload(*divmod(number, machines))))
        yard.analyst.catch_up()
