"""The `hexagon` engine through the command line, on the example project."""

import re
import shlex
import shutil

import pytest

from tests import needs
from tests.machine import QUICK
from tests.processes import ROOT
from tests.repository import by_name

EXAMPLE = ROOT / "examples/hexagon"
ROW_LOOP = "  for (int y = 0; y < height; y++) {\n"


@pytest.fixture
def example(repository, inventory):
    """The arguments of each command in its README, by its subcommand and its file."""
    needs.clang(inventory)
    shutil.copytree(EXAMPLE, repository.path, dirs_exist_ok=True)
    repository.commit()
    lines = re.findall(r"^benchyard (.*)", (EXAMPLE / "README.md").read_text(), re.M)
    commands = [shlex.split(line, comments=True) for line in lines]
    return {(x[0], word): x for x in commands for word in x if (EXAMPLE / word).is_file()}


def test_one_pipeline_runs_on_every_kind_of_device(machine, example, inventory):
    needs.device(inventory, "emulated")
    command = (*example["run", "brighten.py"], "--python", needs.halide_python())
    results = machine.json(*command, *QUICK)["results"]
    assert [(x["device"]["engine"], x["status"], x["checked"]) for x in results] == [
        (engine, "ok", True) for engine in ("native", "emulated", "hexagon")
    ]
    assert ["packets" in x["metrics"] for x in results] == [False, False, True]


def test_a_numba_function_runs_on_the_cpu_and_is_counted_on_the_dsp(machine, example):
    results = machine.json(*example["run", "difference.py"], *QUICK)["results"]
    assert [
        (x["device"]["engine"], x["status"], x["checked"], "packets" in x["metrics"])
        for x in results
    ] == [("native", "ok", True, False), ("hexagon", "ok", True, True)]


def test_a_numba_function_is_gated_on_its_packets(machine, repository, example):
    integers, floats = "max(a, b) - min(a, b)", "abs(np.float32(a) - np.float32(b))"
    assert floats in (EXAMPLE / "README.md").read_text()
    source = (EXAMPLE / "difference.py").read_text()
    repository.write({"difference.py": source.replace(integers, floats)})
    ran = machine.json(*example["compare", "difference.py"], status=1)
    (item,) = ran["comparison"]["items"]
    assert (item["verdict"], item["metric"], item["pairs"]) == ("slower", "packets", 1)
    is_vectorized = {
        x["side"]: x["metrics"]["hvx_instructions"]["value"] > 0 for x in ran["results"]
    }
    assert is_vectorized == {"base": True, "head": False}


NUMBA_BENCHMARK = """
    import benchyard, numba, numpy as np, tuning

    @numba.njit(cache=True)
    def compute(output):
        output[0] = tuning.add_step(tuning.START)

    @benchyard.benchmark(devices=["cpu", "dsp"])
    def stepped(device):
        tuning.START = 40
        output = device.allocate(1, np.int64)
        launch = device.compile(compute).bind(output)
        return benchyard.Work(launch, outputs=[output], expect=lambda: np.array([42]))
    """
TUNING = "import numba; START = 0; add_step = numba.njit(lambda value: value + {step})"


def test_a_numba_function_is_compiled_from_what_the_benchmark_sees(machine, repository, inventory):
    """Not from a namesake in the root, an attribute's first value, or Numba's own cache."""
    needs.device(inventory, "hexagon")
    files = {"bench/copy.py": NUMBA_BENCHMARK, "tuning.py": "raise SystemExit(7)"}
    repository.write(files | {"bench/tuning.py": TUNING.format(step=2)})
    results = machine.json("run", "bench/copy.py", "--device", "cpu,dsp", *QUICK)["results"]
    assert [(x["status"], x["checked"]) for x in results] == [("ok", True)] * 2

    repository.write({"bench/tuning.py": TUNING.format(step=999)})
    (result,) = machine.json("run", "bench/copy.py", *QUICK, status=3)["results"]
    assert result["status"] == "wrong"


def test_an_object_file_is_counted_in_one_round(machine, example):
    ran = machine.json(*example["run", "blend.yaml"])
    (result,) = ran["results"]
    packets = result["metrics"]["packets"]
    assert (result["checked"], result["info"]["rounds"]) == (True, 1)
    assert (packets["unit"], packets["estimated"]) == ("packets", False)
    assert packets["low"] == packets["value"] == packets["high"]
    estimated = {name for name, metric in result["metrics"].items() if metric["estimated"]}
    assert estimated == {"time", "cycles", "rpc", "upload", "with_upload", "download", "end_to_end"}
    assert result["metrics"]["host_time"]["value"] > 0
    assert f"{packets['value']:,.0f}" in machine.run("jobs", ran["job"]["id"]).stdout


def test_a_rise_of_one_percent_is_caught_in_one_round(machine, repository, example):
    compare = example["compare", "blend.yaml"]
    prefetch = "    __builtin_prefetch(a + vectors);\n"
    assert prefetch.strip() in (EXAMPLE / "README.md").read_text()
    source = (EXAMPLE / "blend.c").read_text()
    repository.write({"blend.c": source.replace(ROW_LOOP, ROW_LOOP + prefetch)})
    ran = machine.json(*compare, status=1)
    (item,) = ran["comparison"]["items"]
    assert (item["verdict"], item["metric"], item["pairs"]) == ("slower", "packets", 1)
    assert 1.005 < item["low"] == item["head"] / item["base"] == item["high"] < 1.015
    assert [x["info"]["rounds"] for x in ran["results"]] == [1, 1]

    lenient = machine.run(*compare, "--measure", "threshold=0.02")
    assert lenient.returncode == 0
    assert re.search(rf"same .* {item['head']:,.0f} packets +\+[01]\.\d+% +exact", lenient.stdout)


FAULTS = {
    "job.yaml": """
        source: {setup: clang-19 --target=hexagon -mv66 -G0 -O2 -c faults.c}
        devices: [dsp]
        benchmarks: [{file: faults.py}]
        """,
    "faults.c": """
        void crash(int *out, int steps) { out[1 << 10] = 1; }
        void hang(volatile int *out, int steps) { while (!*out); }
        void spin(volatile int *out, int steps) { while (steps--) *out = 1; }
        void lazy(volatile int *out, int steps) { static int done; if (!done++) spin(out, 999); }
        """,
}


def test_a_crash_or_a_hang_costs_one_trial(machine, repository, inventory):
    needs.clang(inventory)
    benchmarks = """
        import benchyard

        def call(device, function):
            return device.link("faults.o", function=function).bind(device.allocate(1, "i4"), 9)

        @benchyard.benchmark(devices=["dsp"])
        def crash(device):
            return call(device, "crash")

        @benchyard.benchmark(devices=["dsp"], measure={"timeout_seconds": 1.5})
        def hang(device):
            return call(device, "hang")

        @benchyard.benchmark(devices=["dsp"])
        def spin(device):
            return call(device, "spin")

        @benchyard.benchmark(devices=["dsp"], measure={"rounds": 2})
        def lazy(device):
            return call(device, "lazy")
        """
    repository.commit(FAULTS | {"faults.py": benchmarks})
    results = by_name(machine.json("run", "job.yaml", status=3))
    statuses = {name: result["status"] for name, result in results.items()}
    assert statuses == {"crash": "failed", "hang": "timeout", "spin": "ok", "lazy": "ok"}
    # Only its first call is slow.
    assert results["lazy"]["metrics"]["packets"]["worst"]["value"] < 20
    assert "outside its buffers" in results["crash"]["error"]
    assert not machine.processes()


def test_equal_counts_are_the_same_and_others_may_not_be_comparable(machine, repository, inventory):
    needs.clang(inventory)
    benchmarks = """
        import os, benchyard

        @benchyard.benchmark(devices=["dsp"])
        def steady(device):
            return device.link("faults.o", function="spin").bind(device.allocate(1, "i4"), 9)

        @benchyard.benchmark(devices=["dsp"], measure={"rounds": 2})
        def unseeded(device):
            return device.link("faults.o", function="spin").bind(device.allocate(1, "i4"), os.getpid())

        @benchyard.benchmark(devices=["dsp"], measure={"rounds": 1, "samples": 1})
        def moved_to_the_host(device):
            return %s
        """
    base = repository.commit(FAULTS | {"faults.py": benchmarks % "device.version"})
    repository.commit({"faults.py": benchmarks % "device.library_version"})
    items = by_name(machine.json("compare", base, "HEAD", "job.yaml")["comparison"])
    assert [items["steady"][key] for key in ("verdict", "ratio", "pairs")] == ["same", 1, 1]
    assert {items[x]["verdict"] for x in ("unseeded", "moved_to_the_host")} == {"inconclusive"}
    assert "differs from round to round" in items["unseeded"]["reason"]
    assert "only one side calls the DSP" in items["moved_to_the_host"]["reason"]


def test_without_its_programs_it_is_skipped_with_the_cure(machine, inventory):
    needs.device(inventory, "hexagon")
    machine.variables["PATH"] = str(machine.folder)
    skipped, modelled = machine.json("run", "memory_add", "--device", "dsp:hexagon,dsp", status=3)[
        "results"
    ]
    assert skipped["status"] == "skipped"
    assert "apt-get install qemu-user lld-19" in skipped["error"]
    assert (modelled["device"]["engine"], modelled["status"]) == ("model", "ok")
    assert (modelled["info"]["rounds"], modelled["info"]["stopped"]) == (1, "deterministic")
