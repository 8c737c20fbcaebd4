import json
from datetime import UTC, datetime

import pytest

from benchyard.formats import google_benchmark
from benchyard.formats.google_benchmark_writer import document
from benchyard.formats.imported import ImportedCase, Origin
from benchyard.messages import Reading
from tests.formats.results import NAMES, fixture, near, read, refusal, value

HEADER = "Benchmark      Time      CPU   Iterations\n"


def google(*rows):
    defaults = {"real_time": 2, "cpu_time": 1, "time_unit": "us"}
    text = json.dumps({"benchmarks": [defaults | row for row in rows]})
    return {x.name: x for x in google_benchmark.read(text.replace('"INF"', "inf").encode()).cases}


def test_aggregates_are_not_cases_unless_they_are_all_that_there_is():
    def row(run, aggregate=None, **more):
        kind = "aggregate" if aggregate else "iteration"
        return {
            "name": f"{run}_{aggregate}",
            "run_name": run,
            "run_type": kind,
            "aggregate_name": aggregate,
            **more,
        }

    cases = google(
        row("a"),
        row("a", real_time=4),
        row("a", "median"),
        row("a", "cv"),
        row("b", "median", real_time=7),
        row("c", "BigO"),
    )
    assert {x: y.readings["time"].samples for x, y in cases.items()} == {
        "a": pytest.approx([2e-6, 4e-6]),
        "b": pytest.approx([7e-6]),
    }
    assert google({"name": "old"}, {"name": "old_stddev"}).keys() == {"old"}


def test_errors_skips_and_bare_infinities():
    cases = google(
        {"name": "error", "error_occurred": True, "error_message": "why"},
        {"name": "skip", "skipped": True, "skip_message": "because"},
        {"name": "inf", "items_per_second": "INF"},
        {"name": "endless", "real_time": "INF"},
    )
    assert [(x.status, list(x.readings)) for x in cases.values()] == [
        ("failed", []),
        ("skipped", []),
        ("ok", ["time", "cpu_time"]),
        ("failed", []),
    ]
    assert cases["error"].error == "why"


@pytest.mark.parametrize("name", [x for x in NAMES if x.startswith("google")])
def test_every_output_of_one_program_has_the_same_cases(name):
    cases = {x.name: x for x in read(fixture(name)).cases}
    assert {x: len(y.readings["time"].samples) for x, y in cases.items() if y.readings} == {
        "BM_copy/64": 1,
        "BM_copy/4096": 1,
        "BM_sum<unsigned long>/repeats:3": 3,
        "BM_sum<int>/repeats:3": 1,
        "BM_sum<char>/threads:2": 1,
        "BM_sum<short>": 1,
        "rolling_mean": 1,
    }
    assert (cases["BM_error"].status, cases["BM_error"].error) == ("failed", 'no "card", sorry')
    assert cases["BM_sum<int>/repeats:3"].info == {"summary": "median"}
    assert cases["BM_sum<char>/threads:2"].threads == 2
    assert cases["BM_sum<short>"].info == ({"rounded_to_zero": True} if "txt" in name else {})
    copy = cases["BM_copy/4096"]
    assert copy.info == {}
    assert value(copy, "bytes_per_second") == near(4096 / value(copy, "cpu_time"), rel=5e-3)
    assert value(copy, "Flops") == near(2 * value(copy, "items_per_second"), rel=1e-4)
    assert (value(copy, "misses"), value(copy, "ratio")) == (1500, 0.025)
    assert [copy.readings[x].better for x in ("Flops", "misses")] == ["higher", "lower"]


def test_the_console_and_the_json_of_one_run_agree():
    console, exact = (read(fixture(f"google-1.7{x}")) for x in ("-colour.txt", ".json"))
    assert console.origin == exact.origin
    assert exact.origin.commit == "0a1b2c3d"
    assert exact.origin.device_class == "cpu: unnamed model with 32768 KiB of L3, 2-core"
    assert value(console.cases[1]) == near(29.1e-9)
    assert value(exact.cases[1]) == near(29.1e-9, rel=2e-3)


def test_a_name_that_looks_like_an_aggregate_is_kept():
    rows = [
        *(("copy", 50), ("copy", 50), ("copy_mean", 2), ("copy_stddev", 2), ("copy_p_99", 2)),
        *(("copy_fast", 70), ("rolling_mean", 30), ("rolling_stddev", 20)),
    ]
    cases = read(HEADER + "".join(f"{x}  5 ns  5 ns  {y}\n" for x, y in rows)).cases
    assert [x.name for x in cases] == ["copy", "copy_fast", "rolling_mean", "rolling_stddev"]


def test_skips_and_the_nameless_rates_of_old_releases():
    old, skipped = read(HEADER + "a 5 ns 5 ns 9 2MB/s 3k items/s\nb SKIPPED: 'why'\n").cases
    assert (value(old, "bytes_per_second"), value(old, "items_per_second")) == (2**21, 3072)
    assert (skipped.status, skipped.error) == ("skipped", "why")
    (skipped,) = read(
        fixture("google-1.9.csv").split(b'"BM_')[0] + b'"b",,,,,,,,false,"why"\n'
    ).cases
    assert (skipped.status, skipped.error) == ("skipped", "why")


def test_a_time_without_its_unit_is_refused():
    assert "no unit of time" in refusal(fixture("google-1.9.csv").replace(b",ns,", b",,"))


def test_what_is_written_is_strict_and_reads_back():
    readings = {
        "time": Reading([1e-3, 3e-3]),
        "items_per_second": Reading([7.0], "items/s", "higher"),
        "odd": Reading([float("inf")], ""),
    }
    cases = [
        ImportedCase("a", readings=readings, params={"n": 4}, implementation="fast", threads=2),
        ImportedCase("b", "wrong", readings=readings),
        ImportedCase("c", readings={"memory": Reading([1.0], "B")}),
    ]
    day = datetime(2026, 1, 31, tzinfo=UTC)
    origin = Origin("0a1b2c3d", "main", day, True, day, "dsp", "dsp: v68", simulated=True)
    back = read(json.dumps(document(cases, origin), allow_nan=False))
    assert back.origin == origin
    assert [(x.name, x.status, x.threads) for x in back.cases] == [
        ("a/n:4/implementation:fast/threads:2", "ok", 2),
        ("b", "failed", 1),
        ("c", "skipped", 1),
    ]
    assert back.cases[0].readings["time"].samples == near([1e-3, 3e-3])
    assert value(back.cases[0], "items_per_second") == 7


def test_a_csv_whose_last_row_is_plainly_whole_needs_no_line_break():
    header = fixture("google-1.9.csv").split(b',"Flops"')[0]
    assert value(read(header + b'\n"a",9,5,5,us,,,,,').cases[0]) == near(5e-6)
    assert "cut short" in refusal(header + b'\n"a",9,5,5,us,,,')


def test_json_below_the_programs_other_output():
    assert "other text stands before" in refusal(b"Running ./a\n" + fixture("google-1.7.json"))


def test_a_counter_with_a_blank_in_its_name_never_gets_another_ones_value():
    header, row = "Benchmark Time CPU Iterations", "BM_a 1.50 s 1.00 s 2"
    (case,) = read(f"{header} UserCounters...\n{row} hit rate=0.5 size=3 a label\n").cases
    assert (value(case, "hit rate"), value(case, "size")) == (0.5, 3)
    assert "use JSON" in refusal(f"{header}   hit rate       size\n{row} 0.5 3 label\n")


def test_a_row_of_an_unknown_type_is_no_sample():
    content = fixture("google-1.7.json").replace(b'"aggregate"', b'"summary"')
    assert "'summary' is missing or unknown" in refusal(content)
