"""The service's start, memory and throughput, with Optuna and Ray Tune beside it."""

import os
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from conditions import COMMAND, TOKEN, serving
from peers import python_with
from scoreboard import score

from benchyard import Client

TRIALS = 2000
REPEATS = 3
OPTUNA = f"""
import sys, time, optuna
optuna.logging.set_verbosity(optuna.logging.ERROR)
study = optuna.create_study(storage=sys.argv[1], sampler=optuna.samplers.RandomSampler())
started = time.perf_counter()
study.optimize(lambda trial: trial.suggest_int("seed", 0, {TRIALS}), n_trials={TRIALS})
print(time.perf_counter() - started)
"""
TUNE = f"""
import sys, time, ray
from ray import tune
ray.init(address="local", include_dashboard=False, _temp_dir=sys.argv[1], object_store_memory=10**8)
tuner = tune.Tuner(
    lambda config: {{"time": 0}},
    param_space={{"seed": tune.grid_search(list(range({TRIALS})))}},
    tune_config=tune.TuneConfig(reuse_actors=True),
    run_config=tune.RunConfig(storage_path=sys.argv[1], verbose=0),
)
started = time.perf_counter()
assert tuner.fit().num_terminated == {TRIALS}
print(time.perf_counter() - started)
"""


def tune_rate() -> float:
    """By default Ray calls out. Here it has our settings, and no network but loopback."""
    peer = python_with(f"ray[tune]=={version('ray')}", apart="tune")
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        variables = os.environ | {
            "HOME": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        apart = [
            "unshare",
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            'ip link set lo up && "$@"',
            "-",
        ]
        output = subprocess.check_output([*apart, peer, "-c", TUNE, home], env=variables)
    return TRIALS / float(output.splitlines()[-1])


def seconds_for(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def noops(count: int) -> dict[str, object]:
    entry = {"name": "noop", "params": {"seed": list(range(count))}}
    return {"benchmarks": [entry], "measure": {"rounds": 1, "samples": 1}}


def one_run(folder: str) -> dict[str, float]:
    with serving(folder) as service:
        client = Client(service.url, TOKEN)
        seconds = seconds_for(lambda: client.wait(client.submit(noops(TRIALS))))
        assert client.jobs()[0].counts.ok == TRIALS
        memory = service.process.memory_info().rss / 1e6
    optuna = [python_with("optuna"), "-c", OPTUNA, f"sqlite:///{folder}/optuna.db"]
    return {
        "rate": TRIALS / seconds,
        "optuna": TRIALS / float(subprocess.check_output(optuna)),
        "answered": service.answered_seconds,
        "ready": service.ready_seconds,
        "memory": memory,
        "help": seconds_for(lambda: subprocess.check_output([COMMAND, "--help"])),
    }


def main() -> None:
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(one_run(folder))
    median = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    rate = median["rate"]
    for peer, theirs, target in (("Optuna", median["optuna"], 2), ("Ray Tune", tune_rate(), 15)):
        note = f"{rate:.0f} a second against {theirs:.1f}"
        score(f"{TRIALS:,} noop trials, times {peer}'s rate", rate / theirs, target, note=note)
    score("`benchyard --help`, s", median["help"], 0.2, at_most=True)
    score("`serve` answers, s", median["answered"], 2, at_most=True)
    score("`serve` is ready, s", median["ready"], 8, at_most=True)
    score("The service's memory beside Ray's processes, MB", median["memory"], 300, at_most=True)


if __name__ == "__main__":
    main()
