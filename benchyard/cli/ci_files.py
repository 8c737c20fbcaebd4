"""What a run owes to CI: its files, and which findings fail it."""

import os
from collections.abc import Sequence

from benchyard.cli import exit_status
from benchyard.cli.comparison_table import as_markdown
from benchyard.cli.junit import as_junit
from benchyard.cli.options import JobOptions
from benchyard.errors import BenchyardError
from benchyard.models import Comparison, Job, Result
from benchyard.spelling import unknown


class CiFiles:
    def __init__(self, options: JobOptions, compares: bool) -> None:
        """Checks the options now, and not when the measuring is done."""
        self._markdown, self._junit = options.markdown, options.junit
        self.fail_on = [word.strip() for text in options.fail_on or () for word in text.split(",")]
        for word in set(self.fail_on) - set(exit_status.EXCUSABLE):
            raise BenchyardError(f"--fail-on: {unknown('value', word, exit_status.EXCUSABLE)}")
        if options.markdown and not compares:
            raise BenchyardError("--markdown needs a comparison: use `compare` or --against")
        for path in filter(None, [options.markdown, options.junit]):
            if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                raise BenchyardError(f"cannot write to {path}")

    def write(self, job: Job, results: Sequence[Result], comparison: Comparison | None) -> None:
        if self._markdown and comparison:
            self._markdown.write_text(as_markdown(comparison), "utf-8")
        if self._junit:
            self._junit.write_bytes(as_junit(job, results, comparison, self.fail_on))
