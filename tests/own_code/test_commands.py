"""Programs, timed whole or through their harness."""

import json
import sys

from tests import needs
from tests.machine import QUICK
from tests.repository import SPIN, by_name

RECORDER = """
    #!/bin/sh
    printf '%s\\n' "$1" "$2" "$SIZE" "$BENCHYARD_PARAM_N" > "$3"
    """
GOOGLE = """
    #include <benchmark/benchmark.h>
    #include <chrono>
    using Clock = std::chrono::steady_clock;

    template <class T> void spin(benchmark::State& state) {
      for (auto _ : state) {
        auto until = Clock::now() + std::chrono::microseconds(state.range(0) == 1 ? 100 : MICROSECONDS);
        while (Clock::now() < until) {}
      }
      state.SetItemsProcessed(state.iterations());
    }
    BENCHMARK_TEMPLATE(spin, char*)->Arg(1)->Arg(10)->Unit(benchmark::kMillisecond);
    void refuses(benchmark::State& state) { state.SkipWithError("planted"); }
    BENCHMARK(refuses);
    BENCHMARK_MAIN();
    """
PYTEST = """
    import pytest
    from work import SECONDS, spin

    @pytest.mark.parametrize("name", ["a b", "a b c"])
    def test_spin(benchmark, name):
        benchmark(spin, SECONDS if name == "a b" else 0.0005)

    def test_asserts(benchmark):
        assert benchmark(int) == 1, "planted"

    def test_skips(benchmark):
        pytest.skip()

    def test_is_no_benchmark():
        raise SystemExit
    """


def test_parameters_reach_a_program_as_they_are(machine, repository):
    repository.write({"record.sh": RECORDER})
    record, text = machine.folder / "record", "$(touch hacked); {n} *"
    job = {
        "benchmarks": [
            {
                "name": "record",
                "command": ["./record.sh", "--text={text}", "{unknown} {threads}", str(record)],
                "params": {"text": text, "n": 1e6},
                "env": {"SIZE": "{n}k"},
            },
            {"name": "sleep", "command": ["sleep", "{seconds}"], "params": {"seconds": 0.05}},
            {"name": "fails", "command": ["sh", "-c", "echo planted >&2; exit 9"]},
            {"name": "absent", "command": ["./absent"]},
        ]
    }
    results = by_name(machine.json("run", json.dumps(job), *QUICK, status=3))
    assert record.read_text().splitlines() == [
        f"--text={text}",
        "{unknown} 1",
        "1000000k",
        "1000000",
    ]
    assert results["sleep"]["metrics"]["time"]["value"] > 0.05
    assert results["fails"]["error"].endswith("exited with status 9\nplanted")
    assert "cannot run ./absent: No such file" in results["absent"]["error"]


def test_a_google_benchmark_binary_is_built_listed_and_gated(machine, repository):
    needs.program("g++", "g++")
    needs.file("/usr/include/benchmark/benchmark.h", "libbenchmark-dev")
    job = """
        source: {setup: g++ -O0 bench.cc -lbenchmark -lpthread -o bench}
        benchmarks: {command: [./bench], format: google-benchmark}
        measure: {threshold: 0.2}
        """
    repository.commit({"bench.cc": GOOGLE.replace("MICROSECONDS", "100"), "job.yaml": job})
    repository.commit({"bench.cc": GOOGLE.replace("MICROSECONDS", "200")})
    ran = machine.json("compare", "HEAD~1", "HEAD", "job.yaml", status=3)
    items = by_name(ran["comparison"])
    assert {x: y["verdict"] for x, y in items.items()} == {
        "spin<char*>/1": "same",
        "spin<char*>/10": "slower",
        "refuses": "failed",
    }
    assert "planted" in items["refuses"]["reason"]
    assert 0.0002 <= items["spin<char*>/10"]["head"] < 0.002

    detail = machine.json("result", items["spin<char*>/10"]["base_result"])
    assert detail["metrics"]["items_per_second"]["better"] == "higher"
    inline = detail["reproduce"].removeprefix("benchyard run '").removesuffix("'")
    (again,) = machine.json("run", inline, *QUICK)["results"]
    assert (again["benchmark"], again["revision"]["commit"]) == (
        detail["benchmark"],
        detail["revision"]["commit"],
    )


def test_a_pytest_benchmark_suite_is_listed_and_gated(machine, repository):
    repository.commit({"src/work.py": SPIN + "SECONDS = 0.0005", "tests/test_speed.py": PYTEST})
    repository.commit({"src/work.py": SPIN + "SECONDS = 0.0020"})
    # Each round starts pytest, which would import every plug-in that this environment has.
    plugins = ("--disable-plugin-autoload", "-p", "benchmark")
    command = [sys.executable, "-m", "pytest", *plugins, "tests"]
    entry = {"command": command, "format": "pytest-benchmark"}
    job = {
        "benchmarks": entry | {"filter": "not never_named"},
        "measure": {"rounds": 4, "threshold": 0.2},
    }
    items = by_name(
        machine.json("compare", "HEAD~1", "HEAD", json.dumps(job), status=3)["comparison"]
    )
    verdicts = {name.partition("::")[2]: item["verdict"] for name, item in items.items()}
    assert verdicts == {
        "test_spin[a b]": "slower",
        "test_spin[a b c]": "same",
        "test_asserts": "failed",
        "test_skips": "inconclusive",
    }
    assert "planted" in items["tests/test_speed.py::test_asserts"]["reason"]
