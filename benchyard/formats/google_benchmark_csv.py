"""Google Benchmark's CSV, also after a spreadsheet has saved it."""

import re

from benchyard.formats import google_benchmark
from benchyard.formats.imported import Imported
from benchyard.formats.result_file import ResultFile
from benchyard.formats.table import Table

_HEADER = re.compile(
    r'^ *"?name"? *([,;\t|]) *"?iterations"? *\1 *"?real_time\b', re.MULTILINE | re.IGNORECASE
)
_FIXED_COLUMNS = 10
"""The row of an error ends after these, without cells for the counters."""
_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")


def recognises(file: ResultFile) -> bool:
    return file.document is None and bool(_HEADER.search(file.text))


def parse(file: ResultFile) -> Imported:
    header = _HEADER.search(file.text)
    assert header
    table = Table(file, header.start(), header[1], _FIXED_COLUMNS)
    names = [
        x.lower() if x.lower() in {*google_benchmark.NOT_COUNTERS, *google_benchmark.RATES} else x
        for x in table.header
    ]
    # Without its line break, a last row is surely whole only if it has no counters or error.
    if len(names) > _FIXED_COLUMNS or not file.text.endswith(header[1] * 2):
        file.lines()
    numeric = [index for index, name in enumerate(names) if name and name not in _TEXTS]
    table.learn_decimal_mark(numeric)
    rows = []
    for line, cells in table.rows:
        row: google_benchmark.Row = {x: y for x, y in zip(names, cells, strict=True) if y}
        row |= {names[x]: table.number(cells[x], line) for x in numeric if cells[x]}
        # Some aggregates have no unit. A run without one must not pass for nanoseconds.
        if "time_unit" in names:
            row.setdefault("time_unit", "")
        # A skip with a message is `false` here, and an error is `true`.
        flag = row.pop("error_occurred", "").lower()
        row["error_occurred"] = flag not in ("", "false")
        row["skipped"] = flag == "false" and "real_time" not in row
        row["skip_message"] = row.get("error_message")
        rows.append(row)
    preamble = file.text[: header.start()].split("\n")
    return google_benchmark.from_rows(rows, google_benchmark.context_of(preamble))
