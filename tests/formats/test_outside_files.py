"""Files from other people's runs, in the folder that BENCHYARD_TEST_FORMATS names."""

import csv
import os
import re
import statistics
from pathlib import Path

import pytest

from benchyard.formats.reading import read_files

FORMATS = {
    "gbench-json": "google-benchmark",
    "gbench-csv": "google-benchmark-csv",
    "gbench-console": "google-benchmark-console",
    "go-bench": "go",
}


def spelled(case, imported):
    """As the table spells a case of this format."""
    pairs = [f"{x}={y}" for x, y in case.params.items() if x != "jmh.mode"]
    if imported.format == "go":
        package, name = re.fullmatch(r"(.*)\.(Benchmark.*)", case.name).groups()
        return f"{'/'.join([name, *pairs])}-{case.threads} [pkg {package}]"
    if imported.format == "asv" and pairs:
        return f"{case.name}({', '.join(map(str, case.params.values()))})"
    if imported.format == "nvbench":
        pairs.insert(0, f"Device={int(case.origin != imported.origin)}")
    return " ".join([case.name, *pairs])


if folder := os.environ.get("BENCHYARD_TEST_FORMATS"):
    with Path(folder, "EXPECT.tsv").open() as table:
        ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))

    @pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
    def test_files_that_the_real_tools_wrote(row):
        (imported,) = read_files({"": Path(folder, row["file"]).read_bytes()})
        tool = row["file"].split("/")[0]
        assert imported.format == FORMATS.get(tool, tool)
        cases = imported.cases
        assert len(cases) == int(row["cases"])
        assert sum(bool(x.readings) for x in cases) == int(row["cases_with_value"])
        assert sum(x.status != "ok" for x in cases) == int(row["cases_failed_or_skipped"])
        (case,) = (x for x in cases if spelled(x, imported) == row["case_name"])
        if row["median_seconds"] == "NA":
            ((metric, reading),) = case.readings.items()
            assert (metric, reading.unit) == ("memory", "B")
            assert f"median is {statistics.median(reading.samples):.0f} bytes" in row["basis"]
        else:
            median = statistics.median(case.readings["time"].samples)
            assert median == pytest.approx(float(row["median_seconds"]), rel=1e-8, abs=0)
