"""The worker with real runners."""

import dataclasses
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchyard.messages import Subject
from benchyard.models import Measure
from benchyard.settings import Settings
from benchyard.workers import device_worker, runner_process
from benchyard.workers.batch import Recipe, Trial
from benchyard.workers.device_worker import DeviceWorker
from benchyard.workers.site import Site
from tests import needs
from tests.processes import PLUGIN, eventually, new_tag, tagged


def trial(name, params=None, threads=1, position=0, **measure):
    module = (
        f"benchyard.workers.kernels.{name}"
        if name in ("noop", "call_overhead")
        else "sample_benchmarks"
    )
    measure = Measure(**{"rounds": 1, "samples": 1} | measure)
    return Trial(
        position,
        Recipe(subject=Subject(name, f"{module}:{name}"), measure=measure),
        params or {},
        "default",
        threads,
    )


def finish(worker):
    outcomes = []
    while True:
        progress = worker.advance()
        outcomes += progress.outcomes
        if progress.done:
            return sorted(outcomes, key=lambda outcome: outcome.position)


@pytest.fixture
def begin(inventory, compile_cache):
    tag, workers = new_tag(), []

    def begin(*trials, engine="native"):
        site = dataclasses.replace(Site.here(Settings()), cache=compile_cache)
        site.variables.update(tag, PYTHONPATH=PLUGIN)
        workers.append(DeviceWorker(needs.device(inventory, engine), site))
        workers[-1].begin(trials)
        return workers[-1]

    yield begin
    for worker in workers:
        worker.end()
    eventually(lambda: not tagged(tag), 10)


@pytest.mark.parametrize("engine", ["native", "emulated", "model"])
def test_a_broken_kernel_is_wrong_and_has_no_timing(begin, engine):
    cases = [(fault, "float32") for fault in ("none", "high", "low", "nan", "unwritten")]
    cases.append(("unwritten", "int32"))
    trials = [
        trial("broken_kernel", {"fault": fault, "dtype": dtype}, position=position)
        for position, (fault, dtype) in enumerate(cases)
    ]
    sound, *broken = finish(begin(*trials, engine=engine))
    assert (sound.status, sound.checked) == ("ok", True)
    assert [(x.status, x.metrics) for x in broken] == [("wrong", {})] * 5
    for outcome, words in zip(
        broken,
        [
            "[70] is 141.0, expected 140.0",
            "[70] is 139.0",
            "[70] is nan",
            "100 of 100",
            "100 of 100",
        ],
        strict=True,
    ):
        assert words in outcome.error


def test_an_answer_that_ignores_new_input_is_wrong(begin):
    (outcome,) = finish(begin(trial("remembers")))
    assert (outcome.status, outcome.error) == ("wrong", "output is 1, expected 3")


@pytest.mark.parametrize(
    ("how", "status", "error", "log"),
    [
        ("raise", "failed", "ValueError: planted", "Traceback"),
        ("segfault", "failed", "killed by SIGSEGV", "in run"),
        ("exit", "failed", "exited with status 7", "last words"),
        ("hang", "timeout", "timeout_seconds", ""),
        ("flood", "timeout", "timeout_seconds", "xxx"),
        ("hog", "failed", "memory_bytes", ""),
        ("nan_info", "failed", "not JSON compliant", ""),
        ("skip", "skipped", "not today", ""),
    ],
)
def test_a_fault_costs_one_trial(begin, how, status, error, log):
    limits = {"timeout_seconds": 1 if status == "timeout" else 60, "memory_bytes": 2**28}
    faulty, following = finish(
        begin(trial("misbehave", {"how": how}, **limits), trial("noop", position=1))
    )
    assert (faulty.status, faulty.metrics, following.status) == (status, {}, "ok")
    assert error in faulty.error
    assert log in faulty.log
    assert len(faulty.log) <= 16 * 1024


def test_a_daemon_does_not_outlive_its_round(begin, tmp_path):
    marker = tmp_path / "marker"
    napping = trial("nap", {"seconds": 1000, "marker": str(marker)}, position=1)
    worker = begin(trial("misbehave", {"how": "orphan"}), napping)
    eventually(lambda: worker.advance() and marker.exists() and marker.read_text())
    runner = psutil.Process(int(marker.read_text())).parents()[1]
    assert len(runner.children()) == 1


def test_a_frozen_runner_is_replaced(begin, tmp_path, monkeypatch):
    monkeypatch.setattr(runner_process, "_GRACE_SECONDS", 0.2)
    marker = tmp_path / "marker"
    worker = begin(trial("nap", {"seconds": 1, "marker": str(marker)}, timeout_seconds=3))
    eventually(lambda: worker.advance() and marker.exists() and marker.read_text())
    psutil.Process(int(marker.read_text())).parents()[1].suspend()
    assert [outcome.status for outcome in finish(worker)] == ["ok"]
    assert len(marker.read_text().split()) == 2


def test_cores_and_threads_are_set_before_import_and_secrets_stay_out(
    begin, inventory, monkeypatch
):
    monkeypatch.setenv("BENCHYARD_TOKEN", "secret")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    cores = needs.device(inventory, "native").cores
    for threads in {1, min(len(cores), 2)}:
        (outcome,) = finish(begin(trial("surroundings", threads=threads)))
        assert (outcome.info["cores"], outcome.info["threads"]) == (cores[-threads:], threads)
        assert "secret" not in outcome.info["variables"].values()
        assert outcome.info["variables"]["HOME"] == os.environ["HOME"]
        assert outcome.environment["libraries"].keys() >= {"python", "numpy"}
        assert not outcome.checked


def test_each_round_has_its_own_interpreter_which_the_cases_share(begin, tmp_path):
    trials = [
        trial("interpreters", {"record": f"{tmp_path}/{x}"}, position=x, rounds=3, samples=2)
        for x in range(2)
    ]
    first, _ = finish(begin(*trials))
    seen = [(tmp_path / name).read_text().splitlines() for name in "01"]
    assert seen[0] == seen[1]
    assert len({line.split()[1] for line in seen[0]}) == 3
    time = first.metrics["time"]
    assert [len(samples) for samples in time.rounds] == [2, 2, 2]
    assert time.estimate.low <= time.estimate.value <= time.estimate.high
    samples = sum(time.rounds, [])  # noqa: RUF017
    assert (samples[time.best[1]], samples[time.worst[1]]) == (min(samples), max(samples))


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_reset_precedes_every_call_and_clean_up_follows(begin, tmp_path, cache):
    record = tmp_path / "record"
    (outcome,) = finish(
        begin(trial("sorts_in_place", {"record": str(record)}, samples=3, cache=cache))
    )
    assert (outcome.status, record.read_text()) == ("ok", "cleaned up")


def test_a_benchmark_for_the_cpu_is_not_timed_as_another_device(begin):
    (outcome,) = finish(begin(trial("remembers"), engine="model"))
    assert (outcome.status, outcome.error) == (
        "skipped",
        "remembers runs on cpu, not on dsp; see its `devices`",
    )


def test_devices_on_the_same_cores_never_measure_at_once(begin):
    naps = [trial("nap", {"seconds": 0.1}, position=position) for position in range(4)]
    workers = [begin(*naps, engine=engine) for engine in ("native", "native", "model")]
    with ThreadPoolExecutor() as pool:
        spans = sorted(x.info["span"] for outcomes in pool.map(finish, workers) for x in outcomes)
    assert len(spans) == 12
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))


def test_trials_that_do_not_fit_into_the_lease_are_left(begin, monkeypatch):
    monkeypatch.setattr(device_worker, "LEASE_SECONDS", 0.05)
    naps = [trial("nap", {"seconds": 0.06}, position=position) for position in range(3)]
    assert [outcome.position for outcome in finish(begin(*naps))] == [0]


def test_on_the_dsp_estimates_and_host_time_are_separate_metrics(begin):
    (outcome,) = finish(begin(trial("call_overhead"), engine="model"))
    estimated = {name for name, metric in outcome.metrics.items() if metric.estimated}
    assert estimated - {"library_cycles"} == {"time", "cycles", "rpc", "rpc_cycles"}
    assert outcome.metrics.keys() - estimated == {"host_time", "host_rpc", "library", "max_error"}
