"""Where a plain CSV's header is, and what its columns mean."""

import csv
import itertools
import re
from dataclasses import dataclass, field

from benchyard.units import UNITS

_SPELLINGS = {
    "benchmark": ("name", "benchmark_name"),
    "value": (),
    "unit": ("units",),
    "metric": (),
    "better": (),
    "params": ("parameters",),
    "implementation": (),
    "threads": (),
    "status": (),
    "error": (),
    "commit": (),
    "branch": (),
    "commit_time": ("commit_date",),
    "measured_at": ("measured_time", "date", "timestamp"),
    "device": ("device_class",),
}
_COLUMNS = {x: name for name, others in _SPELLINGS.items() for x in (name, *others)}
_REMARKS = ("note", "notes", "comment", "remarks", "run", "sample", "repetition")
_VALUE = re.compile(r"(time|value)(?:[ _]?[(\[]([^()\[\]]+)[)\]]|[ _](\S+))?", re.IGNORECASE)
_PARAMETER = re.compile(r"params?[:.] ?(.+)", re.IGNORECASE)
_LINES_SEARCHED = 30
"""Spreadsheets put a title, or a line such as `sep=;`, above the header."""
_LONGEST_HEADER = 10_000


@dataclass
class Header:
    columns: dict[str, int] = field(default_factory=dict)
    params: dict[str, int] = field(default_factory=dict)
    nameless: list[int] = field(default_factory=list)
    metric: str = ""
    unit: str = ""

    def row(self, cells: list[str]) -> dict[str, str]:
        """A cell for every known column, empty where the file lacks it."""
        # A nameless first column is the row's number, as pandas and R write it.
        if stray := [cells[x] for x in self.nameless if x and cells[x]]:
            raise ValueError(f"{stray[0]!r} stands in a column that has no name")
        if any("\0" in x for x in cells):
            raise ValueError("the row holds a NUL")
        return dict.fromkeys(_SPELLINGS, "") | {x: cells[y] for x, y in self.columns.items()}


def find_header(text: str) -> tuple[int, str] | None:
    """Where it starts, and the delimiter."""
    for line in itertools.islice(re.finditer(r".+", text), _LINES_SEARCHED):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader([line[0][:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
            )
            meanings = {_meaning(cell.strip())[0] for cell in cells}
            # Google Benchmark's CSV may have a counter that is called `value`.
            if {"benchmark", "value"} <= meanings and "real_time" not in cells:
                return line.start(), delimiter
    return None


def read_header(cells: list[str]) -> Header:
    header = Header()
    for index, cell in enumerate(cells):
        column, metric, unit = _meaning(cell)
        if parameter := _PARAMETER.fullmatch(cell):
            if header.params.setdefault(parameter[1], index) != index:
                raise ValueError(f"two columns are called {cell!r}")
        elif column:
            if (other := header.columns.setdefault(column, index)) != index:
                raise ValueError(f"both {cells[other]!r} and {cell!r} would be the {column}")
            if column == "value":
                header.metric, header.unit = metric, unit
        elif not cell:
            header.nameless.append(index)
        elif not cell.startswith("#") and cell.lower() not in _REMARKS:
            # Left out, it could merge different cases; as a parameter, it could split one.
            raise ValueError(
                f"the column {cell!r} is unknown: call it {f'param:{cell}'!r} if it is a "
                f"parameter, or {f'#{cell}'!r} to leave it out"
            )
    return header


def _meaning(cell: str) -> tuple[str | None, str, str]:
    """The column, and for that of the value any metric and unit that its title gives."""
    word = re.sub(r"[ -]", "_", cell.lower())
    if word in _COLUMNS:
        return _COLUMNS[word], "", ""
    if word in ("seconds", "milliseconds", "microseconds", "nanoseconds"):
        return "value", "time", word
    if titled := _VALUE.fullmatch(cell):
        metric, unit = "time" if titled[1].lower() == "time" else "", titled[2] or titled[3] or ""
        # A header in capitals has its unit of time in capitals too.
        if unit not in UNITS and unit.lower() in UNITS and UNITS[unit.lower()].name == "s":
            unit = unit.lower()
        if unit in UNITS or titled[2]:
            return "value", metric, unit
    return None, "", ""
