"""Standard output: a table or one JSON document. Users' text is never markup or a control code."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_json
from typer import style

_STYLES = {"ok": "green", "wrong": "red", "failed": "red", "timeout": "red", "skipped": "yellow"}


def print_json(document: Any) -> None:
    sys.stdout.buffer.write(to_json(document, by_alias=True) + b"\n")
    sys.stdout.flush()


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Columns that are empty throughout are left out. Nothing is cut to fit the terminal."""
    cells = [["" if cell is None else harmless(str(cell)) for cell in row] for row in rows]
    columns = [(name, *column) for name, *column in zip(header, *cells, strict=True) if any(column)]
    widths = [max(map(len, column)) for column in columns]
    coloured = sys.stdout.isatty()
    for number, row in enumerate(zip(*columns, strict=True)):
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if coloured:
            padded = [style(x, _STYLES.get(x.strip()), bold=number == 0) for x in padded]
        print("  ".join(padded).rstrip())


def harmless(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(x if x.isprintable() or x in "\n\t" else repr(x)[1:-1] for x in text)
