"""`benchyard run` on a stand-in for NVIDIA's driver and on PoCL, and the script for real cards."""

import itertools
import json
import shutil
import subprocess
import sys

import pytest
from pytest import approx

from tests import needs
from tests.machine import QUICK, Machine
from tests.nvidia import build_stand_in
from tests.processes import ROOT

MEASURE = {"rounds": 1, "samples": 15, "warmup_seconds": 0.002}
WITHOUT_THE_SERVICES_LIBRARIES = """
import runpy, sys
sys.modules.update(ray=None, pydantic=None)
sys.path[0] = "benchmarks"
runpy.run_path("benchmarks/gpu.py", run_name="__main__")
"""


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("nvidia"))


WAYS = "default waits other_stream both_streams waits_on_other slow_launch host_only".split()  # noqa: SIM905
FAULTS = ["address", "none", "memory", "neither"]
CASES = """
import ctypes, benchyard, known_work

@benchyard.benchmark(devices="gpu")
def spin(device, microseconds=500, way="default"):
    return known_work.spin(device, microseconds, way)

@benchyard.benchmark(devices="gpu")
def chase(device, way="warm"):
    read = known_work.chase(device)
    return benchyard.Work(read, reset=read) if way == "reset" else read

@benchyard.benchmark(devices="gpu")
def forked(device, fault="none"):
    return known_work.chase(device, fault)

@benchyard.benchmark(devices="gpu")
def sensed(device, strangers=0, is_in_a_container=0):
    for name, value in (locals() | {"first_throttled_reading": 12 if strangers else 99}).items():
        if name != "device":
            ctypes.c_int.in_dll(ctypes.CDLL("libcuda.so.1"), name).value = value
    return known_work.spin(device, 100)
"""
HALIDE = """
import benchyard, halide as hl

@benchyard.benchmark(devices="gpu")
def roots(device):
    x, thread, root, step = hl.Var("x"), hl.Var("thread"), hl.Func("root"), hl.RDom([(0, 4000)])
    root[x] = hl.sum(hl.sqrt(hl.f32(x + step.x)))
    root.gpu_tile(x, thread, 32)
    return device.compile(root, []).bind(device.allocate(1024, "f4"))
"""
OPENED = """
import ctypes, benchyard, known_work

# After this the interpreter cannot fork, so a fault happens in it.
ctypes.CDLL("libcuda.so.1").cuInit(0)

@benchyard.benchmark(devices="gpu")
def unforked(device, fault="none"):
    return known_work.chase(device, fault)
"""
FILES = {"cases.py": CASES, "opened.py": OPENED}


def entry(name, file="cases.py", measure=None, **params):
    return {"file": file, "name": name, "params": params, "measure": MEASURE | (measure or {})}


ENTRIES = {
    "ways": entry("spin", way=WAYS),
    "warm": entry("chase"),
    "cold": entry("chase", measure={"cache": "cold"}, way="cold"),
    "reset": entry("chase", measure={"cache": "cold"}, way="reset"),
    "forked": entry("forked", fault=FAULTS),
    "unforked": entry("unforked", "opened.py", fault=FAULTS),
    "hung": entry("spin", measure={"timeout_seconds": 1}, microseconds=[10**9, 100]),
    "sensed": entry("sensed", measure={"rounds": 2}, strangers=[0, 2], is_in_a_container=[0, 1]),
    "program": {
        "name": "shell",
        "devices": ["gpu"],
        "command": ["sh", "-c", "test $CUDA_VISIBLE_DEVICES = GPU-2"],
        "measure": MEASURE,
    },
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory, compile_cache, stand_in):
    """The results of each entry, from one job."""
    with Machine(tmp_path_factory.mktemp("job"), compile_cache) as machine:
        machine.variables |= stand_in
        shutil.copy(ROOT / "benchmarks/gpu_checks/known_work.py", machine.cwd)
        job = {"devices": ["gpu"], "benchmarks": list(ENTRIES.values())}
        for name, text in (FILES | {"job.json": json.dumps(job)}).items():
            (machine.cwd / name).write_text(text)
        results = iter(machine.json("run", "job.json", status=3)["results"])
    by_entry = {}
    for label, each in ENTRIES.items():
        axes = [x for x in each.get("params", {}).values() if isinstance(x, list)]
        by_entry[label] = [next(results) for _ in itertools.product(*axes)]
        assert {x["benchmark"] for x in by_entry[label]} == {each["name"]}
    return by_entry


def microseconds(result):
    return {x: 1e6 * metric["value"] for x, metric in result["metrics"].items()}


def test_events_are_believed_only_where_they_saw_the_work(ran):
    info = {x["params"]["way"]: x["info"] for x in ran["ways"]}
    times = {x["params"]["way"]: microseconds(x) for x in ran["ways"]}
    assert [way for way in WAYS if info[way]["timer"] == "events"] == ["default"]
    assert [way for way in WAYS if times[way]["time"] < 499] == []

    assert times["default"]["device_time"] == approx(500, abs=2)
    assert times["default"]["launch"] < 250
    assert times["slow_launch"]["device_time"] == approx(50, abs=2)
    for way in ("waits", "other_stream", "both_streams", "host_only"):
        assert "device_time" not in times[way]
    assert {x for x in WAYS if "other_stream" in info[x]} == {"other_stream", "both_streams"}


@pytest.mark.parametrize(("cache", "expected"), [("warm", 400), ("cold", 1000)])
def test_the_cache_is_evicted_before_each_call_and_outside_its_time(ran, cache, expected):
    (result,) = ran[cache]
    assert microseconds(result)["device_time"] == approx(expected, abs=2)
    assert result["metrics"]["peak_memory"]["value"] == 64 * 2**20


def test_a_reset_comes_before_the_eviction(ran):
    (result,) = ran["reset"]
    assert microseconds(result)["device_time"] == approx(1000, abs=2)


@pytest.mark.parametrize("where", ["forked", "unforked"])
def test_a_sticky_error_or_a_full_card_costs_one_trial(ran, where):
    results = ran[where]
    assert [x["status"] for x in results] == ["failed", "ok", "failed", "ok"]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in results[0]["error"]
    assert "CUDA_ERROR_OUT_OF_MEMORY" in results[2]["error"]


def test_a_hung_kernel_costs_one_trial(ran):
    assert [x["status"] for x in ran["hung"]] == ["timeout", "ok"]


def test_throttled_samples_are_kept_and_labelled(ran):
    for result in ran["sensed"]:
        info, strangers = result["info"], result["params"]["strangers"]
        assert info["other_processes"] == strangers
        # Of the second card, which CUDA_VISIBLE_DEVICES names.
        assert (info["temperature_celsius"], info["memory_clock_mhz"]) == ([42, 42], [2619, 2619])
        assert info["sm_clock_mhz"] == [1400 if strangers else 1980, 1980]
        assert info.get("throttled") == (["power cap"] if strangers else None)
        assert info.get("throttled_samples") == ([[12, 14], [27, 29]] if strangers else None)


def test_a_program_gets_the_card_to_itself(ran):
    (result,) = ran["program"]
    assert (result["info"]["timer"], result["info"]["other_processes"]) == ("host", 0)
    assert set(result["metrics"]) == {"time"}


def test_halides_cuda_runtime_launches_between_our_events(machine, stand_in):
    machine.variables |= stand_in
    (machine.cwd / "roots.py").write_text(HALIDE)
    job = {
        "devices": ["gpu"],
        "python": str(needs.halide_python()),
        "benchmarks": [entry("roots", "roots.py")],
    }
    (machine.cwd / "job.json").write_text(json.dumps(job))
    # The dynamic loader reads LD_LIBRARY_PATH only when a process starts.
    (result,) = machine.json("run", "job.json", forked=False)["results"]
    assert microseconds(result)["device_time"] == approx(200, abs=2)


def test_a_cold_case_on_opencl(machine, inventory):
    needs.device(inventory, "emulated")
    options = ("--device", "gpu:emulated", "--measure", "cache=cold", *QUICK)
    options += ("--python", needs.halide_python())
    # It declares no bytes, so it needs no ceilings.
    (result,) = machine.json("run", ROOT / "examples/hexagon/brighten.py", *options)["results"]
    assert (result["status"], result["checked"]) == ("ok", True)
    assert {"launch", "host_time", "upload"} <= result["metrics"].keys()


def script(*arguments, **options):
    command = [sys.executable, "-c", WITHOUT_THE_SERVICES_LIBRARIES, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False, **options)


def test_the_script_stands_alone(machine, stand_in):
    done = script("faults", env=machine.variables | stand_in)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "faults: 2 of 2 passed" in done.stdout


def test_without_a_card_the_script_fails_and_its_targets_are_not_scored(machine):
    hidden = machine.variables | {"CUDA_VISIBLE_DEVICES": ""}
    checks, targets = script(env=hidden), script("--targets", env=hidden)
    assert (checks.returncode, targets.returncode) == (1, 0)
    assert targets.stdout.startswith("no run")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "group", ["timer", "faults", "outputs", "shapes", "ceilings", "examples", "do_bench", "speed"]
)
def test_on_a_real_card(inventory, group):
    needs.device(inventory, "cuda")
    done = script(group)
    assert done.returncode == 0, done.stdout + done.stderr
