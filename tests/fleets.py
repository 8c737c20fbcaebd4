"""Made-up devices and outcomes, for tests that measure nothing."""

from benchyard.messages import DeviceSpec
from benchyard.models import JobRequest
from benchyard.stats.summary import Estimate
from benchyard.workers.batch import Measurement, Outcome
from benchyard.workers.devices.discovery import Gap, Inventory


def spec(kind, engine, name, cores, index=0, **more):
    simulated = engine in ("emulated", "model")
    return DeviceSpec(kind, engine, index, name, f"{kind}: {name}", simulated, "", cores, **more)


CPU = spec("cpu", "native", "four cores", [0, 1, 2, 3])
DSP = spec("dsp", "model", "default", [3])
EMULATED = spec("gpu", "emulated", "pocl", [0, 1, 2, 3])
H100 = spec("gpu", "cuda", "NVIDIA H100", [2])
NO_CARD = Gap("gpu", "cuda", "no driver", "install one")
LAPTOP = Inventory([CPU, DSP, EMULATED], [NO_CARD])


def noops(count, **fields):
    entry = {"name": "noop", "params": {"seed": list(range(count))}}
    return JobRequest.read({"benchmarks": [entry], **fields})


def outcome(trial, seconds=1.0, **more):
    rounds = [[seconds, 2 * seconds], [seconds]]
    time = Measurement(
        "s", "lower", False, Estimate(seconds), (seconds, 0), (2 * seconds, 1), rounds
    )
    return Outcome(trial.position, "ok", checked=True, metrics={"time": time}, **more)
