"""Rows and numbers of a CSV file, as spreadsheets in any country save them."""

import csv
import io
import re
from collections.abc import Sequence

from benchyard.formats.result_file import ResultFile

_SPACES = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}\b)")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|[+-]?(?:nan|inf|infinity)",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}
_MOST_COLUMNS = 500
_USUAL_MARK = {",": ".", "\t": ".", "|": ".", ";": ","}


class Table:
    def __init__(
        self, file: ResultFile, start: int, delimiter: str, fewest: int | None = None
    ) -> None:
        """The header stands at `start` in the file's text. Empty rows are left out.

        A row must have as many cells as the header, or else the `fewest` given.
        """
        file.check_line_count()
        self._fewest = fewest
        self._file = file
        self._usual_mark = _USUAL_MARK[delimiter]
        self._mark: str | None = None
        self.header_line = file.text.count("\n", 0, start) + 1
        self.rows: list[tuple[int, list[str]]] = []
        """Each with its line, and as many cells as the header has."""
        text = io.StringIO(file.text[start:])
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            self.header = [x.strip() for x in next(reader)]
            if len(self.header) > _MOST_COLUMNS:
                raise file.refusal(f"more than {_MOST_COLUMNS} columns", self.header_line)
            for row in reader:
                self._add([x.strip() for x in row], self.header_line + reader.line_num - 1)
        except csv.Error as error:
            cause = f"the row is cut short or wrongly quoted ({error})"
            raise file.refusal(cause, self.header_line + reader.line_num - 1) from None

    def _add(self, cells: list[str], line: int) -> None:
        width = len(self.header)
        if not any(cells) or cells == self.header:
            return
        if len(cells) < min(width, self._fewest or width) or any(cells[width:]):
            hint = "it may be cut short" if len(cells) < width else "quote cells that hold a comma"
            cause = f"the header has {width} cells, and this row {len(cells)}: {hint}"
            raise self._file.refusal(cause, line)
        self.rows.append((line, cells[:width] + [""] * (width - len(cells))))

    @property
    def decimal_mark(self) -> str:
        return self._mark or self._usual_mark

    def learn_decimal_mark(self, columns: Sequence[int]) -> None:
        """From the first number in these columns that can be read in one way only."""
        for _, cells in self.rows:
            for column in columns:
                meanings = _meanings(cells[column])
                if len(meanings) == 1:
                    (self._mark,) = meanings
                    return

    def number(self, text: str, line: int) -> float:
        meanings = _meanings(text)
        if not meanings:
            raise self._file.refusal(f"{text[:40]!r} is not a number", line)
        if self._mark:
            if self._mark not in meanings:
                cause = f"{text!r} does not have the decimal mark of the rows above, {self._mark!r}"
                raise self._file.refusal(cause, line)
            return meanings[self._mark]
        if self._usual_mark not in text and ("." in text or "," in text):
            cause = (
                f"{text!r} could be {meanings['.']:g} or {meanings[',']:g}: "
                "write it without a thousands separator, or with another decimal place"
            )
            raise self._file.refusal(cause, line)
        return meanings[self._usual_mark]


def _meanings(text: str) -> dict[str, float]:
    """What it is worth under each decimal mark that it could be written with."""
    text = _SPACES.sub("", text).replace("\u2212", "-")
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    }
