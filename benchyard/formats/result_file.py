"""What every reader is given: one file, parsed once, and the files that came with it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchyard.errors import InvalidInput, TooLarge

MOST_LINES = 2_000_000
"""Of a log or a CSV, where a short line takes many times its size in memory."""
_JSON_LINES = re.compile(r"\s*\{.*\} *\n\s*\{")
_START_OF_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\]]|$))')
# Some releases of Google Benchmark write these as C does, which is not JSON.
_STRINGS_AND_BARE_WORDS = re.compile(
    r'("[^"\\]*(?:\\.[^"\\]*)*"?)|-?\b(?:inf|nan|NaN)\b(?:\(ind\))?'
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


@dataclass
class ResultFile:
    content: bytes
    path: str = ""
    folder: Mapping[str, ResultFile] = field(default_factory=dict, repr=False, compare=False)
    """All the files of the import, by path."""

    @cached_property
    def text(self) -> str:
        """With Unix line ends. Bytes that are no text become U+FFFD."""
        text = self.content.decode(json.detect_encoding(self.content), "replace")
        return re.sub(r"\r\r?\n?", "\n", text)

    @cached_property
    def log(self) -> str:
        """The text without a terminal's colours."""
        return _COLOUR.sub("", self.text)

    @cached_property
    def document(self) -> Any:
        """The JSON in it, or None if it does not start as one JSON document."""
        if not _START_OF_JSON.match(self.text) or _JSON_LINES.match(self.text):
            return None
        try:
            return json.loads(self.text, strict=False)
        except json.JSONDecodeError:
            text = _STRINGS_AND_BARE_WORDS.sub(lambda x: x[1] or "NaN", self.text)
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            cause = f"the JSON is cut short or damaged ({error.msg}: column {error.colno})"
            raise self.refusal(cause, error.lineno) from None

    def has_fields(self, *names: str) -> bool:
        return isinstance(self.document, dict) and all(x in self.document for x in names)

    def lines(self) -> list[str]:
        """Of the log of a tool that ends every line, so that an open one shows a cut."""
        self.check_line_count()
        *whole, rest = self.log.split("\n")
        if rest.strip():
            cause = "the file is cut short in this line; if it is whole, end it with a line break"
            raise self.refusal(cause, len(whole) + 1)
        return whole

    def check_line_count(self) -> None:
        if self.text.count("\n") > MOST_LINES:
            raise TooLarge(f"a log or a CSV has at most {MOST_LINES:,} lines")

    def beside(self, path: str) -> ResultFile | None:
        """Another file of the import, by its path from this one's folder."""
        return self.folder.get(posixpath.normpath(posixpath.join(self.path, "..", path)))

    def refusal(self, cause: str, line: int | None = None) -> InvalidInput:
        place = filter(None, [self.path, line and f"line {line}"])
        return InvalidInput((", ".join(map(str, place)) or "file", cause))
