"""What Google Benchmark prints to a terminal."""

import re

from benchyard.formats import google_benchmark
from benchyard.formats.google_benchmark import Row
from benchyard.formats.imported import Imported
from benchyard.formats.result_file import ResultFile

_HEADER = re.compile(r"^Benchmark[ \t]+Time[ \t]+CPU[ \t]+Iterations\b(.*)", re.MULTILINE)
_NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e[+-]?\d+)?|inf|nan)"
# These two are matched where runs of blanks have been made one. Names may hold blanks.
_TIMES = re.compile(rf" ({_NUMBER}) ([num]?s) ({_NUMBER}) \2 (\d+)(?= |$)")
_NOT_RUN = re.compile(r" (ERROR OCCURRED|SKIPPED): '")
_COUNTER = re.compile(rf"({_NUMBER})([kKMGTPEZYmunpfazy]?)(i?)(/s|s|B/s)?")
_POWERS = {x: power for power, x in enumerate("yzafpnum kMGTPEZY", -8)} | {"": 0, "K": 1}


def recognises(file: ResultFile) -> bool:
    return file.document is None and bool(_HEADER.search(file.log))


def parse(file: ResultFile) -> Imported:
    preamble: list[str] = []
    columns: list[str] | None = None
    rows: list[Row] = []
    for line in (" ".join(x.split()) for x in file.lines()):
        if header := _HEADER.match(line):
            columns = [x for x in header[1].split() if x != "UserCounters..."]
        elif columns is None:
            preamble.append(line)
        elif reason := _NOT_RUN.search(line):
            message = line[reason.end() :].removesuffix("'")
            outcome = (
                {"skipped": True, "skip_message": message}
                if reason[1] == "SKIPPED"
                else {"error_occurred": True, "error_message": message}
            )
            rows.append({"name": line[: reason.start()], **outcome})
        elif times := _TIMES.search(line):
            row = _counters(line[times.end() :].split(), columns)
            row |= {"name": line[: times.start()], "time_unit": times[2]}
            row |= {"real_time": float(times[1]), "iterations": int(times[4])}
            # A zero here is the rounding of a sleeping thread's time, and no measurement.
            if cpu_time := float(times[3]):
                row["cpu_time"] = cpu_time
            rows.append(row)
    if not rows:
        raise file.refusal("the table has no rows: it may be cut short")
    return google_benchmark.from_rows(rows, google_benchmark.context_of(preamble))


def _counters(words: list[str], columns: list[str]) -> Row:
    """They stand under a header of their own or as `name=value`, and a label may follow."""
    if sum(bool(_COUNTER.fullmatch(x)) for x in words[: len(columns)]) < len(columns):
        raise ValueError("a counter's title holds a blank, which hides its column: use JSON")
    counters: Row = {}
    start = 0
    for index, word in enumerate(words):
        # A name may hold blanks.
        name, _, value = (" ".join(words[start : index + 1]) if "=" in word else word).rpartition(
            "="
        )
        # Before 1.5 the two rates had no name, and both counted in powers of 1024.
        nameless_items = words[index + 1 : index + 2] == ["items/s"]
        if not name and index < len(columns):
            name = columns[index]
        elif not name and (nameless_items or word.endswith("B/s")):
            name = "items_per_second" if nameless_items else "bytes_per_second"
        if name and (written := _COUNTER.fullmatch(value)):
            # Until 1.8 the bytes' prefixes lacked the `i` that they meant.
            binary = written[3] or nameless_items or name == "bytes_per_second"
            counters[name] = float(written[1]) * (1024.0 if binary else 1e3) ** _POWERS[written[2]]
        if name:
            start = index + 1
    return counters
