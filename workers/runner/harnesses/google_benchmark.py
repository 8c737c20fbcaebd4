"""A Google Benchmark binary, through its own flags."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from benchyard.formats import google_benchmark
from benchyard.formats.imported import Imported
from benchyard.messages import Round

if TYPE_CHECKING:
    from benchyard.workers.runner.commands import Command

_REPETITIONS = 5


def list_cases(command: Command, pattern: str | None, scratch: Path) -> list[str]:
    with scratch.open("wb") as listing:
        flags = [
            "--benchmark_list_tests=true",
            *([f"--benchmark_filter={pattern}"] if pattern else []),
        ]
        command.run(*flags, stdout=listing)
    return scratch.read_text(errors="replace").splitlines()


def run_case(command: Command, request: Round, scratch: Path) -> Imported | None:
    repetitions = request.samples or _REPETITIONS
    # Its regular expressions are POSIX ones, where a backslash before anything else is undefined.
    literal = re.sub(r"[\\^$.|?*+()\[{]", r"\\\g<0>", request.subject.name)
    command.run(
        f"--benchmark_filter=^{literal}$",
        # Without the unit that 1.8 added, which older releases refuse.
        f"--benchmark_min_time={request.seconds / _REPETITIONS:.6f}",
        f"--benchmark_repetitions={repetitions}",
        f"--benchmark_out={scratch}",
        "--benchmark_out_format=json",
        *(
            [f"--benchmark_min_warmup_time={request.warmup_seconds}"]
            if request.warmup_seconds
            else []
        ),
    )
    # It writes nothing when no case matches, as happens to a line of its own in the listing.
    content = scratch.read_bytes()
    return google_benchmark.read(content) if content else None
