"""A plain CSV, written by hand, a script or a spreadsheet: one sample in each row."""

import json
import math
import re
import unicodedata
from datetime import datetime
from typing import Any, cast

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.plain_csv_header import Header, find_header, read_header
from benchyard.formats.result_file import ResultFile
from benchyard.formats.table import Table
from benchyard.messages import STATUSES, Better, Kind, Reading
from benchyard.spelling import unknown
from benchyard.units import UNITS

_PAIR_BOUNDARY = re.compile(r"[,; ](?=[^\s,;=]+=)")
_MANGLED_HASH = re.compile(r"\d(?:[.,]\d+)?E\+\d+")


def recognises(file: ResultFile) -> bool:
    return file.document is None and find_header(file.text) is not None


def parse(file: ResultFile) -> Imported:
    if "\ufffd" in file.text:
        line = file.text.count("\n", 0, file.text.index("\ufffd")) + 1
        raise file.refusal("this is not UTF-8: save the file as CSV UTF-8", line)
    found = find_header(file.text)
    assert found
    table = Table(file, *found)
    line = table.header_line
    cases: dict[tuple[Any, ...], ImportedCase] = {}
    try:
        header = read_header(table.header)
        table.learn_decimal_mark([header.columns["value"]])
        for line, cells in table.rows:
            # What looks the same in a spreadsheet must name the same series.
            texts = [" ".join(unicodedata.normalize("NFC", x).split()) for x in cells]
            row = header.row(texts)
            case = _case(row)
            for name, column in header.params.items():
                if texts[column]:
                    case.params[name] = _parameter(texts[column], table.decimal_mark)
            params = json.dumps(case.params, sort_keys=True)
            key = (case.name, params, case.implementation, case.threads, case.origin)
            first = cases.setdefault(key, case)
            if case.status != "ok":
                first.status, first.error = case.status, case.error
            elif not row["value"]:
                raise ValueError("the value is missing; a case without one needs a status")
            else:
                _add_sample(first, table.number(row["value"], line), row, header)
        _refuse_total(table, header)
    except (ValueError, OverflowError) as error:
        raise file.refusal(str(error), line) from None
    imported = Imported(list(cases.values()))
    origins = {case.origin for case in imported.cases if case.origin}
    if len(origins) == 1:
        imported.origin = origins.pop()
        for case in imported.cases:
            case.origin = None
    return imported


def _case(row: dict[str, str]) -> ImportedCase:
    if not row["benchmark"]:
        raise ValueError("the benchmark has no name")
    if not re.fullmatch(r"(?:[1-9][0-9]{0,8}(?:[.,]0{1,2})?)?", row["threads"]):
        raise ValueError(f"threads must be a whole number from 1, and not {row['threads']!r}")
    return ImportedCase(
        row["benchmark"],
        _one_of("status", row["status"] or "ok", STATUSES),
        row["error"] or None,
        params=_params(row["params"]),
        implementation=row["implementation"] or "default",
        threads=int(re.split("[.,]", row["threads"])[0] or 1),
        origin=_origin(row),
    )


def _one_of(what: str, text: str, known: tuple[str, ...]) -> Any:
    if text.lower() not in known:
        raise ValueError(unknown(what, text, known))
    return text.lower()


def _params(text: str) -> dict[str, Any]:
    if text.startswith("{"):
        try:
            return dict(json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(f"the params are not JSON ({error.msg})") from None
    pairs = [x.strip(",; ").partition("=") for x in _PAIR_BOUNDARY.split(text) if x]
    if not all(name and equals for name, equals, _ in pairs):
        raise ValueError(f"write params as in `size=64 type=f32`, and not {text!r}")
    return {name.strip(): values.parameter(value.strip()) for name, _, value in pairs}


def _parameter(text: str, decimal_mark: str) -> Any:
    if decimal_mark == "," and re.fullmatch(r"-?\d+,\d+", text):
        return values.parameter(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d{0,2}(?:[, ]\d{3})+", text):
        raise ValueError(
            f"the parameter {text!r} could be one number or several: "
            "leave out a thousands separator, or put several in brackets"
        )
    return values.parameter(text)


def _refuse_total(table: Table, header: Header) -> None:
    """A spreadsheet's sum would pass for a benchmark, which may also be called `total`."""
    name, value = header.columns["benchmark"], header.columns["value"]
    if len(table.rows) < 3 or table.rows[-1][1][name].lower() not in ("total", "sum"):
        return
    *numbers, last = (table.number(x[value] or "0", line) for line, x in table.rows)
    if math.isclose(sum(numbers), last, rel_tol=1e-6):
        raise ValueError("this row is the sum of the others, and no benchmark: remove it")


def _origin(row: dict[str, str]) -> Origin:
    if _MANGLED_HASH.fullmatch(row["commit"]):
        raise ValueError(
            f"a spreadsheet has made a number of the commit, {row['commit']}: "
            "format that column as text"
        )
    device = row["device"]
    kind = re.match(r"(gpu|dsp)\b", device, re.IGNORECASE)
    return Origin(
        commit=row["commit"] or None,
        branch=row["branch"] or None,
        commit_time=_instant(row["commit_time"]),
        measured_at=_instant(row["measured_at"]),
        kind=cast(Kind, kind[1].lower()) if kind else "cpu",
        device_class=device or None,
    )


def _instant(text: str) -> datetime | None:
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?", text):
        return values.since_epoch(float(text))
    moment = values.instant_if_clear(text)
    if text and not moment:
        raise ValueError(
            f"write the date {text!r} year first, as in 2026-01-31 14:05, "
            "so that day and month cannot be mistaken"
        )
    return moment


def _add_sample(case: ImportedCase, value: float, row: dict[str, str], header: Header) -> None:
    unit = row["unit"] or header.unit
    if header.unit and UNITS.get(unit, unit) != UNITS.get(header.unit, header.unit):
        raise ValueError(f"the header says {header.unit!r}, and this row {unit!r}")
    metric = row["metric"] or header.metric
    metric = "time" if metric.lower() == "time" else metric
    # With a metric's name, a unit may be the user's own. Without one, it is a slip of the pen.
    if unit not in UNITS and metric in ("", "time"):
        raise ValueError(f"the unit {unit!r} is unknown; a unit of your own needs a metric")
    sample = values.reading([value], unit, metric)
    metric = metric or values.metric_of(sample.unit)
    if metric == "time" and sample.unit != "s":
        raise ValueError("a time needs a unit of time, in a column `unit` or as in `time (ms)`")
    if not math.isfinite(sample.samples[0]):
        raise ValueError(f"{row['value']!r} is not a finite number")
    if sample.unit == "s" and value < 0:
        raise ValueError(f"a time cannot be negative, as {row['value']} is")
    if row["better"]:
        better: Better = _one_of("direction", row["better"], ("lower", "higher"))
        sample.better = better
    reading = case.readings.setdefault(metric, Reading([], sample.unit, sample.better))
    if (reading.unit, reading.better) != (sample.unit, sample.better):
        raise ValueError(
            f"{metric!r} of {case.name!r} is in {sample.unit!r} with {sample.better} better here, "
            f"but in {reading.unit!r} with {reading.better} better above"
        )
    reading.samples += sample.samples
