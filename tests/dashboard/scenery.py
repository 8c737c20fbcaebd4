"""Made-up months of a project, stored through the real intake."""

import random
from datetime import UTC, datetime, timedelta

from benchyard.models import (
    AlertQuery,
    BisectionRequest,
    JobRequest,
    ProjectSettings,
    ScheduleRequest,
    SeriesQuery,
    Triage,
    Upload,
)
from benchyard.orchestrator.store import schema
from benchyard.stats.summary import Estimate
from benchyard.workers.batch import Measurement, Outcome
from tests.repository import Repository

NIGHTS = 60
HOSTILE = "'\"></script></title><b id=planted>{{7*7}}"
CPU = {"kind": "cpu", "class": "EPYC 9654, 16 cores"}
GPU = {"kind": "gpu", "class": "H100 80GB"}
DSP = {"kind": "dsp", "class": "Hexagon v66", "simulated": True}
REPOSITORY = "git@forge.test:team/kernels.git"


def commit(night):
    return f"{random.Random(night).getrandbits(160):040x}"


def add_nights(yard, project="kernels", names=("conv2d", "softmax", "layer_norm"), nights=NIGHTS):
    """The first benchmark gets slower on the GPU five nights ago. Earlier it got faster on all."""
    noise, today = random.Random(3), datetime.now(UTC) - timedelta(hours=1)
    for night in range(nights):
        time, age = today - timedelta(nights - 1 - night), nights - 1 - night
        for device, cost in ((CPU, 2.2), (GPU, 1), (DSP, 3.1)):
            results = []
            for rank, name in enumerate(names):
                for batch in (8, 32):
                    level = 2.1e-5 * cost * batch * (1 + rank / 3) * noise.gauss(1, 0.008)
                    level *= 0.86 if rank == 0 and age < 35 else 1
                    level *= 1.12 if rank == 0 and device is GPU and age < 5 else 1
                    level *= 1.06 if rank == 1 and device is DSP and age < 7 else 1
                    samples = [level * noise.lognormvariate(0, 0.012) for _ in range(8)]
                    metrics = {"time": {"unit": "s", "samples": samples}}
                    case = {"benchmark": name, "params": {"batch": batch}}
                    results.append(case | {"measured_at": time, "metrics": metrics})
            upload = {
                "project": project,
                "device": device,
                "revision": {"commit": commit(night), "branch": "main", "time": time},
                "environment": {"driver": "550.54" if age > 20 else "560.28"},
                "results": results,
            }
            yard.intake.upload(Upload.read(upload))
    # Straight into the store, as the application would fetch it.
    yard.store.projects.change(project, ProjectSettings(repository=REPOSITORY).model_dump())
    yard.analyst.catch_up()


def add_schedule(yard, name="nightly", days=3):
    """It missed every night but the last."""
    now = datetime.now(UTC)
    job = {"project": "kernels", "benchmarks": [{"name": "noop"}]}
    request = ScheduleRequest.read({"name": name, "cron": "0 2 * * *", "job": job})
    schedule = yard.schedules.create(request, now - timedelta(days))
    yard.schedules.fire(now)
    return schedule


def measure(yard, devices, job, outcome_of):
    """Ends each of the job's trials with a made-up outcome."""
    for device in devices:
        while lease := yard.store.queue.lease(job.id, device, "holder"):
            outcomes = [outcome_of(trial, device.spec.kind) for trial in lease.trials]
            yard.store.queue.record(lease, outcomes, release=True)
    return yard.job(job.id)


def add_sweep(yard, devices, name="sweep"):
    """The host takes 1 us for each unit of batch x classes. The DSP takes 100 us for any size."""

    def exactly(value, unit="s"):
        ends = (value, 0), (value, 1)
        return Measurement(unit, "lower", False, Estimate(*[value] * 3), *ends, [[value, value]])

    def outcome_of(trial, kind):
        size = trial.params["batch"] * trial.params["classes"]
        if trial.params["batch"] == 5:
            return Outcome(trial.position, "wrong", f"off by {name}", log=f"it said {name}")
        phases = {"time": 2e-5, "upload": 5e-5, "download": 3e-5}
        seconds = phases if kind == "dsp" else {"time": 1e-6 * size}
        metrics = {x: exactly(value) for x, value in seconds.items()}
        metrics["flops_per_second"] = exactly(1e9, "flop/s")
        ceilings = {"bytes_per_second": 1e10, "flops_per_second": 4e9}
        info = {"roofline": ceilings | {"intensity": size, "share": 0.25, "bound": "compute"}}
        return Outcome(trial.position, "ok", None, True, info, metrics, {name: name}, name)

    entry = {
        "name": "sparse_xent",
        "implementations": "numpy",
        "params": {"batch": [1, 10, 1000], "classes": [2, 4]},
        "cases": {"batch": 5, "classes": 2},
    }
    job = {"project": "kernels", "name": name, "devices": ["cpu", "dsp"], "benchmarks": entry}
    return measure(yard, devices, yard.submit(JobRequest.read(job)), outcome_of)


def add_bisection(yard, alert, folder, subject):
    repository = Repository(folder)
    good = repository.commit()
    repository.git("commit", "--allow-empty", "--message", subject)
    job = {
        "project": "kernels",
        "source": {"git": str(folder)},
        "benchmarks": {"name": "t", "command": ["true"]},
    }
    request = BisectionRequest.read({"job": job, "good": good, "bad": repository.commit()})
    bisection = yard.bisections.start(request)
    # An alert on uploads has no job to run again, so this one is lent to it.
    with yard.store.database.write() as connection:
        connection.execute(schema.bisections.update().values(alert_id=alert.id))
    yard.bisections.advance(bisection.id)
    return yard.bisections.get(bisection.id)


def add_everything(yard, devices, folder):
    """Each page's path, by name."""
    add_nights(yard, names=[HOSTILE], nights=25)
    results = [
        {
            "benchmark": HOSTILE,
            "implementation": HOSTILE,
            "params": {HOSTILE: x, "n": n},
            "metrics": {HOSTILE: {"unit": "ops/s", "samples": [n]}},
        }
        for x in (HOSTILE, "plain")
        for n in (1, 2)
    ]
    upload = {"project": HOSTILE, "device": {"kind": "gpu", "class": HOSTILE}, "results": results}
    uploaded = yard.intake.upload(Upload.read(upload))
    job, schedule = add_sweep(yard, devices, HOSTILE), add_schedule(yard, HOSTILE)
    (alert,) = yard.watch.alerts(AlertQuery(), 1).items
    yard.watch.triage(alert.id, Triage(note=HOSTILE))
    bisection = add_bisection(yard, alert, folder, HOSTILE)
    series = alert.changes[0].series.id
    other = yard.history.series(SeriesQuery(kind="dsp"), 1).items[0].id
    ok, wrong = (yard.results(job.id, 1, status=x).items[0].id for x in ("ok", "wrong"))
    lists = ("jobs", "series", "alerts", "schedules", "devices", "docs", "login", "jobs/new")
    return {name: f"/{name}" for name in lists} | {
        "overview": "/",
        "job": f"/jobs/{job.id}",
        "charts": f"/jobs/{job.id}/charts",
        "uploaded charts": f"/jobs/{uploaded.id}/charts",
        "paired": f"/jobs/{bisection.probes[0].job}/comparison",
        "result": f"/results/{ok}",
        "wrong result": f"/results/{wrong}",
        "history": f"/series/{series}",
        "overlay": f"/series/{series}?overlay={other}",
        "compare": "/compare?base=2&head=74",
        "alert": f"/alerts/{alert.id}",
        "schedule": f"/schedules/{schedule.id}",
        "edit": f"/schedules/{schedule.id}/edit",
    }
