"""What `go test -bench` prints: Go's benchmark data format, and its failures and skips."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from benchyard.formats import soundness, values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile
from benchyard.messages import Better, Status

_NAME = r"Benchmark(?![a-z])\S*"
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?(?:[eE][+-]?\d+)?|Inf|NaN)"
_SIGN = re.compile(
    rf"^{_NAME}[ \t]+\d+[ \t]+{_NUMBER}[ \t]+\S|^ *--- (?:FAIL|SKIP): {_NAME}|^goarch: ",
    re.MULTILINE,
)
# What a benchmark prints without a line break stands before its name, and before its numbers.
_START = re.compile(rf"(?:\S[^\t]{{0,200}}?(?=Benchmark\S* *\t))??({_NAME})(?:\s+|$)")
_COUNT = r"\s*\d+|[^\t]*\d(?=\t *[\d.]+ ns/op)"
_MEASUREMENTS = re.compile(rf"(?:{_COUNT})((?:\s+{_NUMBER}\s+\S+)+)\s*")
_OUTCOME = re.compile(rf"--- (FAIL|SKIP): ({_NAME})")
_CONFIGURATION = re.compile(r"([a-z][^\sA-Z:]*):(?:[ \t]+(.{0,500}))?$")
_END = re.compile(r"(?:PASS|FAIL|(?:ok|FAIL)\s+\S+\s+[\d.]+s)\s*")
_FAILED_PACKAGE = re.compile(r"FAIL\s+(\S+)\s+(?:[\d.]+s|\[(.+)\])\s*")
_LAST_WORDS = ("panic: ", "fatal error: ", "signal: ", "exit status ")
_EVENT = re.compile(r'\s*\{(?:"Time":"[^"]*",)?(?:"ImportPath":"[^"]*",)?"Action":')
_METRICS = {
    "ns/op": "time",
    "sec/op": "time",
    "MB/s": "bytes_per_second",
    "B/op": "allocated_bytes",
    "allocs/op": "allocations",
}


def recognises(file: ResultFile) -> bool:
    return file.document is None and bool(_EVENT.match(file.text) or _SIGN.search(file.log))


def parse(file: ResultFile) -> Imported:
    log = _Log()
    for line in _lines(file):
        log.take(line)
    if log.running not in (None, "Benchmark"):
        raise file.refusal(f"the file is cut short: it ends while {log.running!r} runs")
    return log.imported()


def _lines(file: ResultFile) -> list[str]:
    file.check_line_count()
    if _EVENT.match(file.text):
        # With -json, a line may come in pieces, and packages may take turns.
        outputs: dict[str, list[str]] = {}
        for event in (json.loads(x) for x in file.lines() if x.strip()):
            outputs.setdefault(event.get("Package"), []).append(event.get("Output", ""))
        return "\n".join(map("".join, outputs.values())).split("\n")
    *lines, last = file.log.split("\n")
    return [*lines, last] if _END.fullmatch(last) else file.lines()


@dataclass
class _Outcome:
    """A failure or a skip."""

    package: str
    name: str
    origin: Origin
    status: Status
    reason: str | None


@dataclass
class _Log:
    configuration: dict[str, str] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    cases: dict[tuple[str, str, Origin], ImportedCase] = field(default_factory=dict)
    outcomes: list[_Outcome] = field(default_factory=list)
    directions: dict[str, Better] = field(default_factory=dict)
    running: str | None = None
    """A name whose numbers are still to come, since the benchmark printed something."""
    logged: str | None = None
    """The last message. With -v it stands above the outcome that it explains, and else below."""
    unexplained: _Outcome | None = None
    stray_cause: str | None = None
    """Why the process ended while no benchmark was known to run."""
    failed_packages: dict[str, str] = field(default_factory=dict)

    def take(self, line: str) -> None:
        package = self.configuration.get("pkg", "")
        if start := _START.match(line):
            self.running, line = start[1], line[start.end() :]
            self.logged = self.unexplained = None
        if outcome := _OUTCOME.search(line):
            self._end(outcome[2], "failed" if outcome[1] == "FAIL" else "skipped", self.logged)
        elif self.running and (measured := _MEASUREMENTS.fullmatch(line)):
            self._measure(self._case(package, self.running, self.origin), measured[1].split())
            self.running = None
        elif line.startswith(_LAST_WORDS):
            if self.running:
                self._end(self.running, "failed", line.strip())
            else:
                self.stray_cause, self.unexplained = self.stray_cause or line.strip(), None
        elif line.startswith((" ", "\t")):
            if self.running:
                self.logged = line.strip()
            elif self.unexplained:
                self.unexplained.reason = line.strip()
        elif not start:
            self.unexplained = None
            self._configure(line)

    def _end(self, name: str, status: Status, reason: str | None) -> None:
        outcome = _Outcome(self.configuration.get("pkg", ""), name, self.origin, status, reason)
        self.outcomes.append(outcome)
        self.unexplained = None if reason else outcome
        self.running = self.logged = None

    def _configure(self, line: str) -> None:
        if failed := _FAILED_PACKAGE.fullmatch(line):
            self.failed_packages[failed[1]] = failed[2] or self.stray_cause or "its tests failed"
        if failed or _END.fullmatch(line):
            self.running = self.stray_cause = None
        elif stated := re.match(r"Unit (\S+) .*\bbetter=(higher|lower)", line):
            self.directions[stated[1]] = "higher" if stated[2] == "higher" else "lower"
        elif pair := _CONFIGURATION.match(line):
            known = self.configuration
            known[pair[1]] = (pair[2] or "").strip()
            self.origin = Origin(
                commit=known.get("commit") or None,
                branch=known.get("branch") or None,
                commit_time=values.instant_if_clear(known.get("commit-time")),
                measured_at=values.instant_if_clear(known.get("date")),
                device_class=values.cpu_class(known.get("cpu") or known.get("goarch")),
            )

    def _case(self, package: str, written: str, origin: Origin) -> ImportedCase:
        key = (package, written, origin)
        if key not in self.cases:
            whole, threads = _split_suffix(written)
            name, params = _split_parameters(whole)
            self.cases[key] = ImportedCase(
                f"{package}.{name}" if package else name,
                params=params,
                threads=threads,
                origin=origin,
            )
        return self.cases[key]

    @staticmethod
    def _measure(case: ImportedCase, words: list[str]) -> None:
        for value, unit in zip(words[::2], words[1::2], strict=True):
            metric = _METRICS.get(unit, unit)
            reading = values.reading([value], unit)
            if metric in case.readings:
                case.readings[metric].samples += reading.samples
            elif unit != "time":
                case.readings[metric] = reading

    def _apply_outcomes(self) -> None:
        counts = sorted({case.threads for case in self.cases.values()}) or [1]
        soundness.check_count(len(counts) * len(self.outcomes))
        last_failed = ""
        for outcome in self.outcomes:
            # A benchmark that only holds others is reported as failed after one of them is.
            if outcome.status == "failed" and last_failed.startswith(f"{outcome.name}/"):
                continue
            last_failed = outcome.name if outcome.status == "failed" else last_failed
            # One that ends in its first call has no suffix, yet belongs with its other results.
            names = [outcome.name + (f"-{x}" if x > 1 else "") for x in counts]
            own = _split_suffix(outcome.name)[1]
            if own > 1 and (own in counts or counts == [1]):
                names = [outcome.name]
            for name in names:
                case = self._case(outcome.package, name, outcome.origin)
                case.status, case.error = outcome.status, outcome.reason

    def imported(self) -> Imported:
        self._apply_outcomes()
        cases = list(self.cases.values())
        origin = cases[0].origin if cases else None
        for case in cases:
            case.origin = None if case.origin == origin else case.origin
            for metric, reading in case.readings.items():
                reading.better = self.directions.get(metric, reading.better)
        # Their benchmarks were lost without a word, and must not pass for having been removed.
        explained = {x.package for x in self.outcomes if x.status == "failed"}
        cases += [
            ImportedCase(package, "failed", cause)
            for package, cause in self.failed_packages.items()
            if package not in explained
        ]
        known = self.configuration
        environment = values.facts(os=known.get("goos"), architecture=known.get("goarch"))
        return Imported(cases, origin=origin or Origin(), environment=environment)


def _split_suffix(name: str) -> tuple[str, int]:
    """Go appends GOMAXPROCS to a name, unless it is 1."""
    suffix = re.search(r"-([2-9]|[1-9]\d{1,3})$", name)
    return (name[: suffix.start()], int(suffix[1])) if suffix else (name, 1)


def _split_parameters(whole: str) -> tuple[str, dict[str, Any]]:
    first, *parts = whole.split("/")
    kept, params = [first], {}
    for part in parts:
        key, equals, value = part.partition("=")
        if key and equals and key not in params:
            params[key] = values.parameter(value)
        else:
            kept.append(part)
    return "/".join(kept), params
