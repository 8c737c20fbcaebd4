import json
import math
import struct
from datetime import UTC, datetime

import pytest

from benchyard.errors import InvalidInput, TooLarge
from benchyard.formats.reading import read_files
from tests.formats.results import FILES, fixture, near, read, refusal, value


def test_pytest_benchmark():
    imported = read(fixture("pytest-benchmark.json"))
    stats = json.loads(fixture("pytest-benchmark.json"))["benchmarks"][0]["stats"]
    case = imported.cases[0]
    assert (case.name, case.info) == ("test_sort.py::test_sorted[10]", {})
    assert case.readings["time"].samples == stats["data"]
    origin = imported.origin
    assert (origin.commit[:8], origin.branch, origin.dirty) == ("f2ee3843", "main", False)
    assert origin.commit_time == datetime(2027, 1, 2, 14, 55, 34, tzinfo=UTC)
    assert origin.device_class == "cpu: AMD EPYC, 2-core"
    assert imported.environment["python"] == "CPython 3.11.7"


def test_pytest_benchmark_without_samples_or_a_repository():
    stats = {"rounds": 3, "median": 2, "ops": math.inf}
    commit = {"id": "unversioned", "branch": "(unknown)", "time": None}
    imported = read({"commit_info": commit, "benchmarks": [{"fullname": "a", "stats": stats}]})
    assert (imported.origin.commit, imported.origin.branch) == (None, None)
    assert value(imported.cases[0]) == 2
    assert imported.cases[0].info == {"summary": "median", "not_finite": ["ops"]}


def test_pytest_benchmarks_word_for_a_detached_head_is_no_branch():
    content = fixture("pytest-benchmark.json").replace(b'"main"', b'"(detached head)"')
    assert read(content).origin.branch is None


def test_pyperf_keeps_its_processes_apart_and_leaves_out_warm_ups():
    imported = read(fixture("pyperf.json"))
    (case,) = imported.cases
    runs = json.loads(fixture("pyperf.json"))["benchmarks"][0]["runs"]
    assert case.readings["time"].samples == runs[0]["values"] + runs[1]["values"]
    assert (case.name, case.round_sizes, case.origin) == ("sort", [3, 3], None)
    assert imported.origin.measured_at.utcoffset().total_seconds() == 0


def test_pyperf_bytes_are_not_seconds():
    (case,) = read(fixture("pyperf.json").replace(b'"second"', b'"byte"')).cases
    assert {x: y.unit for x, y in case.readings.items()} == {"memory": "B"}


def test_an_asv_folder():
    folder = {str(x.relative_to(FILES)): x.read_bytes() for x in FILES.glob("asv/**/*.json")}
    (imported,) = read_files(folder)
    assert imported.path == "asv/box/f2ee3843.json"
    grid = [x for x in imported.cases if x.name == "suite.Sort.time_sorted"]
    assert [(x.params, x.status) for x in grid] == [
        ({"size": 10, "container": "list"}, "ok"),
        ({"size": 10, "container": "tuple"}, "failed"),
        ({"size": 100, "container": "list"}, "ok"),
        ({"size": 100, "container": "tuple"}, "skipped"),
    ]
    assert (len(grid[0].readings["time"].samples), value(grid[0])) == (3, 4.969000656274148e-07)
    others = {x.name[6:]: x for x in imported.cases if not x.params}
    assert {x: [(m, r.unit) for m, r in y.readings.items()] for x, y in others.items()} == {
        "time_broken": [],
        "time_once": [("time", "s")],
        "mem_list": [("memory", "B")],
        "peakmem_list": [("peak_memory", "B")],
        "track_latency": [("value", "s")],
        "track_objects": [("value", "")],
    }
    assert value(others["track_latency"], "value") == near(0.012)
    assert others["time_once"].info == {"not_finite": ["stats_ci_99_a", "stats_ci_99_b"]}

    alone = read(folder[imported.path])
    assert alone.origin == imported.origin
    same = [x.name[6:] for x in alone.cases if x in imported.cases]
    assert same == [x for x in others if x != "track_latency"]
    assert alone.cases[1].params == {"param1": 10, "param2": "list"}


def test_asv_version_1_and_its_environments():
    results = {
        "a.time_plain": 0.5,
        "a.time_grid": {"params": [["1", "2"]], "result": [1, 2], "samples": [[1, 1, 4], None]},
        "a.time_gone": {"params": [["1", "2"]], "result": None},
    }
    head = {"version": 1, "commit_hash": "0a1b2c3d", "date": 1500, "python": "3.6"}
    imported = read(head | {"requirements": {"numpy": "1.8", "six": None}, "results": results})
    assert [x.readings["time"].samples if x.readings else x.status for x in imported.cases] == [
        *([0.5], [1, 1, 4], [2], "failed", "failed")
    ]
    assert {x.implementation for x in imported.cases} == {"py3.6-numpy1.8-six"}
    assert imported.origin.commit_time.timestamp() == 1.5
    with pytest.raises(TooLarge, match="cases"):
        read(head | {"results": {"a.time_x": {"params": [["1", "2"]] * 40, "result": None}}})


def test_nvbench():
    imported = read(fixture("nvbench.json"))
    first, twin, failed, skipped = imported.cases
    assert (first.params, first.info) == ({"T": "I32", "Elements": 1024}, {"summary": "median"})
    assert {x: (y.samples, y.unit, y.better) for x, y in first.readings.items()} == {
        "time": ([0.002], "s", "lower"),
        "items_per_second": ([512000], "items/s", "higher"),
        "scratch": ([4096], "B", "lower"),
    }
    assert (twin.params, twin.info) == ({"Device": 1}, {"summary": "mean"})
    assert (failed.status, skipped.status) == ("failed", "skipped")
    assert [(x.origin.kind, x.origin.device_class, x.origin.commit) for x in (twin, failed)] == [
        ("gpu", "gpu:cuda: NVIDIA A100, 39 GiB", None),
        ("gpu", "gpu:cuda: NVIDIA L4, 22 GiB", None),
    ]


def test_nvbench_with_its_files_of_samples():
    files = {"nvbench.json": fixture("nvbench.json")}
    samples = struct.pack("<3f", 0.25, 0.5, 1)
    (imported,) = read_files(files | {"nvbench.json-bin/0.bin": samples})
    case = imported.cases[0]
    assert (case.readings["time"].samples, case.info) == ([0.25, 0.5, 1], {})
    with pytest.raises(InvalidInput, match=r"0\.bin: it is cut short"):
        read_files(files | {"nvbench.json-bin/0.bin": samples[:8]})


def test_nvbench_before_its_first_schema():
    state = {
        "device": 0,
        "axis_values": {"Duration": {"type": "float64", "value": "0.25"}},
        "summaries": {"Average GPU Time (Cold)": {"value": {"type": "float64", "value": "0.5"}}},
    }
    devices = json.loads(fixture("nvbench.json"))["devices"]
    (case,) = read(
        {"devices": devices, "benchmarks": [{"name": "a", "states": {"x": state}}]}
    ).cases
    assert (case.params, value(case), case.info) == ({"Duration": 0.25}, 0.5, {"summary": "mean"})


def test_nvbench_on_the_cpu_names_any_card():
    document = json.loads(fixture("nvbench.json"))
    mean = {"name": "value", "type": "float64", "value": "0.5"}
    document["benchmarks"][0]["states"] = [
        {"device": 1, "summaries": [{"tag": "nv/cpu_only/time/cpu/mean", "data": [mean]}]},
        {"device": 32766, "is_skipped": True, "skip_reason": "too small"},
    ]
    timed, skipped = read(document).cases
    assert (timed.params, value(timed), skipped.status) == ({}, 0.5, "skipped")
    assert timed.origin.device_class is skipped.origin.device_class is None


def test_hyperfine():
    good, bad, *_ = read(fixture("hyperfine-1.15.json")).cases
    assert (good.name, good.params, good.info) == ("sleep 0.001", {"n": 0.001}, {})
    assert value(good) == json.loads(fixture("hyperfine-1.15.json"))["results"][0]["median"]
    assert (bad.status, bad.error) == ("failed", "it exited with status 1; 3 of 3 runs failed")
    good, namesake = read(fixture("hyperfine-1.20.json")).cases
    assert (value(good, "peak_memory"), namesake.name) == (2998272, "nap 0.001 #2")
    (zero,) = read({"results": [{"command": "true", "times": [0, 0, 1e-4]}]}).cases
    assert zero.info == {"rounded_to_zero": True}


def test_hyperfine_does_not_charge_a_command_with_the_memory_of_an_earlier_one():
    peaks = {"large": [200, 201], "small": [201, 201], "larger": [300, 300]}
    results = [{"command": x, "times": [1, 1], "memory_usage_byte": y} for x, y in peaks.items()]
    cases = read({"results": results}).cases
    assert [x.name for x in cases if "peak_memory" in x.readings] == ["large", "larger"]


def test_hyperfine_2():
    def run(seconds, code=0):
        return {
            "time_wall_clock": {"value": seconds, "unit": "second"},
            "memory_peak_resident": {"value": 4096.0, "unit": "byte"},
            "exit_code": code,
        }

    results = [
        {"command": "./a --fast", "name": "a", "measurements": [run(1), run(3)]},
        {"command": "./b", "measurements": [run(1, code=None)]},
    ]
    good, killed = read({"schema_version": 2, "results": results}).cases
    assert (good.name, value(good), value(good, "peak_memory")) == ("a", 2, 4096)
    assert (killed.status, killed.readings) == ("failed", {})


def as_events(log):
    """As `go test -json` writes it, which may split a line after the benchmark's name."""
    pieces = [log[x : x + 50] for x in range(0, len(log), 50)]
    events = ({"Action": "output", "Package": "demo", "Output": x} for x in pieces)
    return "".join(json.dumps(x, separators=",:") + "\n" for x in events)


@pytest.mark.parametrize("name", ["go.txt", "go-verbose.txt"])
@pytest.mark.parametrize("form", [str, as_events])
def test_go(name, form):
    imported = read(form(fixture(name).decode()))
    cases = [x for x in imported.cases if x.status != "skipped"]
    assert [(x.name.removeprefix("example.com/"), x.params, x.error) for x in cases] == [
        ("demo.BenchmarkCopy/aligned", {"size": 64}, None),
        ("demo.BenchmarkCopy/aligned", {"size": 4096}, None),
        ("demo.BenchmarkChatty", {}, None),
        ("demo.BenchmarkGroup/good", {}, None),
        ("demo/inner.BenchmarkChatty", {}, None),
        ("demo.BenchmarkFail", {}, "a_test.go:7: wrong answer"),
        ("demo.BenchmarkLate", {}, "a_test.go:8: too many"),
        ("demo.BenchmarkGroup/bad", {}, "a_test.go:9: broken"),
        ("demo/inner.BenchmarkPanic", {}, "panic: boom"),
    ]
    assert [x.status for x in cases] == ["ok"] * 5 + ["failed"] * 4
    skips = [x.error for x in imported.cases if x.status == "skipped"]
    assert skips == ["a_test.go:6: no card"] * ("verbose" in name)
    # Also those that failed before Go had printed a suffix.
    assert {x.threads for x in imported.cases} == {2}
    assert imported.origin.device_class == "cpu: AMD EPYC"
    copy = cases[0]
    assert copy.readings["time"].samples == near(
        [27.94e-9] if "verbose" in name else [21.83e-9, 16.52e-9]
    )
    assert {x: (y.unit, y.better) for x, y in copy.readings.items()} == {
        "time": ("s", "lower"),
        "bytes_per_second": ("B/s", "higher"),
        "frames/s": ("frames/s", "higher"),
        "misses/op": ("misses/op", "lower"),
        "allocated_bytes": ("B", "lower"),
        "allocations": ("allocs", "lower"),
    }


def test_go_configuration_applies_to_the_lines_below_it():
    log = "Unit hits better=higher\n" + "".join(
        f"commit: {x}\nBenchmarkA 10 {y} ns/op 3 hits\n" for x, y in (("aaaa", 1), ("bbbb", 2))
    )
    imported = read(log + "PASS")
    assert [((x.origin or imported.origin).commit, value(x)) for x in imported.cases] == [
        ("aaaa", 1e-9),
        ("bbbb", 2e-9),
    ]
    assert imported.cases[0].readings["hits"].better == "higher"
    assert "while 'BenchmarkB-2' runs" in refusal(log + "BenchmarkB-2 \tloading\n")


@pytest.mark.parametrize("form", [str, as_events])
def test_go_benchmarks_that_end_without_an_outcome_are_failures(form):
    log = """goarch: amd64
pkg: demo/exits
BenchmarkOk    \t5\t94.20 ns/op
BenchmarkFatal \t2027/01/04 18:38:11 boom
exit status 1
FAIL\tdemo/exits\t0.030s
FAIL\tdemo/broken [build failed]
pkg: demo/panics
BenchmarkOk    \t5\t52.20 ns/op
panic: at once

goroutine 22 [running]:
exit status 2
FAIL\tdemo/panics\t0.036s
FAIL
"""
    assert {x.name: x.error for x in read(form(log)).cases if x.status == "failed"} == {
        "demo/exits.BenchmarkFatal": "exit status 1",
        "demo/broken": "build failed",
        "demo/panics": "panic: at once",
    }


def test_a_go_benchmark_may_print_without_a_line_break():
    log = "goarch: amd64\nloadingBenchmarkPrint-2   \tloading       5\t    251485 ns/op\nPASS\n"
    assert [(x.name, value(x)) for x in read(log).cases] == [("BenchmarkPrint", near(251485e-9))]


def test_jmh_in_batches_and_with_profilers():
    def metric(unit, *forks):
        return {"score": 1.0, "scoreUnit": unit, "rawData": forks}

    result = {
        "benchmark": "a",
        "mode": "avgt",
        "measurementBatchSize": 5000,
        "primaryMetric": metric("day/op", [1.0, 1.0], [1.0]),
        "secondaryMetrics": {
            "gc.time": metric("ms", [], [9.0]),
            "ipc": metric("insns/clk", [], []),
            "pauses.p0.50": metric("ms", [1.0, 1.0], [1.0]),
        },
    }
    (case,) = read([result]).cases
    assert case.params == {"jmh.mode": "avgt", "jmh.batch": 5000}
    assert {x: (value(case, x), y.better) for x, y in case.readings.items()} == {
        "time": (86400, "lower"),
        "gc.time": (0, "lower"),
        "ipc": (1, "higher"),
    }


def test_jmh():
    rate, average, sampled, single = read(fixture("jmh.json")).cases
    assert rate.params == {"size": 100, "mode": "fast", "jmh.mode": "thrpt"}
    assert (rate.threads, rate.round_sizes) == (4, [2, 1])
    assert rate.readings["time"].samples == near([1 / 2000, 1 / 4000, 1 / 5000])
    assert {x: (value(rate, x), y.unit, y.better) for x, y in rate.readings.items()} == {
        "time": (near(1 / 4000), "s", "lower"),
        "throughput": (4000, "ops/s", "higher"),
        "gc.alloc.rate.norm": (24, "B", "lower"),
        "gc.alloc.rate": (90, "MB/sec", "lower"),
    }
    assert (value(average), average.info) == (near(7e-6), {"not_finite": ["scoreError"]})
    assert (list(sampled.readings), value(sampled)) == (["time"], near(20e-9))
    assert sampled.info == {"histogram_of": 1_000_000}
    assert (value(single), single.info) == (120, {})
