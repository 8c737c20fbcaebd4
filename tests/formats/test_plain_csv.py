import csv
import io
import re
from datetime import UTC, datetime

import pytest

from tests.formats.results import fixture, near, read, refusal, value

CLEAN = fixture("plain.csv").decode()


def test_rows_become_samples_in_stored_units():
    matmul, cafe, broken = read(CLEAN).cases
    assert matmul.params == {"size": 64, "type": "f32"}
    assert (matmul.implementation, matmul.threads) == ("fast", 2)
    assert matmul.readings["time"].samples == near([1.25e-3, 1.3505e-3])
    rate = matmul.readings["rate"]
    assert (rate.samples, rate.unit, rate.better) == ([12.5e9], "flop/s", "higher")
    origin = matmul.origin
    assert (origin.commit, origin.kind, origin.branch) == ("0a1b2c3d", "gpu", "main")
    assert origin.commit_time == datetime(2026, 1, 31, 14, 5, tzinfo=UTC)
    assert (cafe.name, value(cafe), cafe.origin.commit) == ("café", near(990e-9), "4e5f6a7b")
    assert broken.status == "failed"


def continental(delimiter):
    saved = io.StringIO()
    rows = csv.reader(io.StringIO(CLEAN))
    csv.writer(saved, delimiter=delimiter).writerows(
        [re.sub(r"(?<=\d)\.(?=\d)", ",", x) for x in row] for row in rows
    )
    return saved.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        continental("\t").encode("utf-16"),
        continental(","),
        "sep=;\r\n" + continental(";"),
        "Nightly results,,\n\n" + CLEAN + ",,,\n",
        CLEAN.replace("benchmark,", "Name, ").replace("commit_time", "Commit Time").rstrip(),
        CLEAN.replace("1350.5", '"1,350.5"'),
        CLEAN.replace("é", "e\u0301").replace("64 ", "64\u00a0"),
    ],
    ids=range(8),
)
def test_as_spreadsheets_save_it(saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "metric", "expected"),
    [
        ("name,time (ms)\na,2", "time", 2e-3),
        ("BENCHMARK,TIME_US,#host\na,2,box", "time", 2e-6),
        (",benchmark,seconds\n0,a,2", "time", 2),
        ("benchmark;time;unit\na;1,500;ms", "time", 1.5e-3),
        ("benchmark;time;unit\na;1.500;ms\nb;0.5;ms", "time", 1.5e-3),
        ("benchmark;time;unit\na;1.500;ms\nb;0,5;ms", "time", 1.5),
        ("benchmark,value,unit\na,2,KiB", "memory", 2048),
        ("benchmark,value\na,-2", "value", -2),
    ],
)
def test_headers_units_and_decimal_marks(text, metric, expected):
    assert value(read(text).cases[0], metric) == near(expected)


def test_a_parameter_with_a_decimal_comma_and_a_benchmark_called_total():
    cases = read("benchmark;seconds;param:p\na;1;0,5\nb;2;\ntotal;4;").cases
    assert [(x.name, x.params) for x in cases] == [("a", {"p": 0.5}), ("b", {}), ("total", {})]


def test_parameters_in_columns_or_json_and_a_metric_of_ones_own():
    header = "benchmark,param:size,params,metric,value,unit,better\n"
    (case,) = read(header + 'a,010,"{""on"": true}",score,7,points,Higher').cases
    assert case.params == {"size": "010", "on": True}
    assert (case.readings["score"].unit, case.readings["score"].better) == ("points", "higher")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("benchmark,time\na,2", "line 2: a time needs a unit"),
        ("benchmark,time,unit\na,2,MB", "a time needs a unit"),
        ("benchmark,value,unit\na,2,mss", "the unit 'mss' is unknown"),
        ("benchmark,time_ms,unit\na,2,s", "the header says 'ms'"),
        ('benchmark,seconds\na,"1,500"', "line 2: '1,500' could be 1500 or 1.5"),
        ("benchmark;seconds\na;1.500", "could be 1.5 or 1500"),
        ("benchmark;seconds\na;1,5\nb;1.5", "line 3: '1.5' does not have the decimal mark"),
        ("benchmark,seconds\na,1,5", "quote cells that hold a comma"),
        ("benchmark,seconds\na,1\nb", "line 3: the header has 2 cells, and this row 1"),
        ('benchmark,seconds\na,"1', "cut short"),
        ("benchmark,seconds\na,NaN", "not a finite number"),
        ("benchmark,seconds\na,-1", "cannot be negative"),
        ("benchmark,seconds\na,", "the value is missing"),
        ("benchmark,seconds\na\0,1", "NUL"),
        ("benchmark,seconds,size\na,1,2", "line 1: the column 'size' is unknown"),
        ("benchmark,seconds,value\na,1,2", "both 'seconds' and 'value'"),
        ("benchmark,seconds,date\na,1,01/02/2026", "year first"),
        ("benchmark,seconds,commit\na,1,1.23E+45", "made a number of the commit"),
        ("benchmark,seconds,status\na,1,faild", "did you mean 'failed'"),
        ("benchmark,metric,value,unit\na,m,1,s\na,m,1,B", "line 3: 'm' of 'a' is in 'B'"),
        ("benchmark,seconds\ncafé,1".encode("cp1252"), "line 2: this is not UTF-8"),
        ("benchmark,seconds\na,1\nb,2\nTotal,3", "line 4: this row is the sum"),
        ('benchmark,seconds,param:n\na,1,"1,024"', "one number or several"),
        ("benchmark,seconds\n", "no results"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_cause(text, message):
    assert message in refusal(text)
