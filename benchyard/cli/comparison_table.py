"""A comparison for people: on a terminal, and as Markdown for a pull request."""

import re
import textwrap
from collections import Counter, defaultdict

from benchyard.cli.output import harmless, print_table
from benchyard.cli.results_table import print_grouped, some
from benchyard.models import Compared, Comparison, Geomean
from benchyard.models.wording import (
    DeviceLabels,
    assignments,
    break_even_in_words,
    case_name,
    quantity,
    ratio_in_words,
)

_HEADER = (
    "verdict",
    "benchmark",
    "params",
    "impl",
    "device",
    "base",
    "head",
    "change",
    "95%",
    "pairs",
)
_CHANGED = "its own definition differs between the revisions, so they may not do the same work"
# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_ROWS, _MARKDOWN_NOTES, _NOTE_CHARACTERS = 150, 15, 1500


def print_comparison(comparison: Comparison) -> None:
    print_table(_HEADER, _rows(comparison))
    print_grouped(_notes(comparison))
    print(harmless(f"\n{_revisions(comparison)}{_summary(comparison)}."))
    for line in _conclusions(comparison):
        print(harmless(line))


def as_markdown(comparison: Comparison) -> str:
    rows = _rows(comparison)
    shown = [column for column, _ in enumerate(_HEADER) if any(row[column] for row in rows)]
    lines = [f"### Benchyard: {_summary(comparison)}", ""]
    if comparison.base != comparison.head:
        lines += [f"{_code(str(comparison.head))} against {_code(str(comparison.base))}", ""]
    lines += ["| " + " | ".join(_HEADER[x] for x in shown) + " |", "|" + " --- |" * len(shown)]
    for verdict, *names, base, head, change, interval, pairs in rows[:_MARKDOWN_ROWS]:
        mark = "**" if verdict in ("slower", "wrong", "failed") else ""
        cells = (
            f"{mark}{verdict}{mark}",
            *(_code(x).replace("|", "\\|") for x in names),
            base,
            head,
            change,
            interval,
            pairs,
        )
        lines.append(
            "| "
            + " | ".join(cells[x].replace("~", "\\~") if x > 4 else cells[x] for x in shown)
            + " |"
        )
    if rows[_MARKDOWN_ROWS:]:
        lines += ["", f"And {len(rows) - _MARKDOWN_ROWS} more, none worse than these."]
    lines += [part for line in _conclusions(comparison)[:20] for part in ("", _code(line))]
    for note, cases in list(_notes(comparison).items())[:_MARKDOWN_NOTES]:
        block = textwrap.indent(harmless(note[:_NOTE_CHARACTERS]), "    ")
        lines += ["", f"{_code(some(cases))}:", "", block]
    return "\n".join(lines) + "\n"


def change(item: Compared) -> tuple[str, str]:
    return ratio_in_words(item.ratio, item.low, item.high, exact=item.metric == "packets")


def _rows(comparison: Comparison) -> list[tuple[str, ...]]:
    label = DeviceLabels(y for x in comparison.items for y in (x.device, x.against_device) if y)
    rows = []
    for item in comparison.items:
        implementation = "" if item.implementation == "default" else item.implementation
        about = "~" if item.device.engine == "model" else ""
        rows.append(
            (
                item.verdict,
                item.benchmark + ("" if item.metric == "time" else f" ({item.metric})"),
                assignments(item.params),
                f"{implementation} / {item.against}" if item.against else implementation,
                " / ".join(label(x) for x in (item.device, item.against_device) if x)
                + (f" x{item.threads}" if item.threads > 1 else ""),
                *(
                    "" if x is None else about + quantity(x, item.unit)
                    for x in (item.base, item.head)
                ),
                *change(item),
                str(item.pairs or ""),
            )
        )
    return rows


def _notes(comparison: Comparison) -> dict[str, list[str]]:
    notes = defaultdict[str, list[str]](list)
    for item in comparison.items:
        for note in filter(None, [item.reason, _CHANGED if item.definition_changed else None]):
            notes[note].append(case_name(item))
    return notes


def _summary(comparison: Comparison) -> str:
    counts = Counter(item.verdict for item in comparison.items)
    tally = [f"{count} {verdict}" for verdict, count in counts.items()]
    is_empty = not any(item.ratio or item.pairs for item in comparison.items)
    return ", ".join(["nothing was compared"] * is_empty + tally)


def _conclusions(comparison: Comparison) -> list[str]:
    def where(mean: Geomean) -> str:
        return f" on {mean.device_class}" if comparison.geomeans[1:] and mean.device_class else ""

    return [
        f"Geometric mean of {x.cases} cases{where(x)}: {ratio_in_words(x.ratio)[0]}"
        for x in comparison.geomeans
        if x.cases > 1
    ] + [break_even_in_words(x) for x in comparison.break_even]


def _revisions(comparison: Comparison) -> str:
    base, head = comparison.base, comparison.head
    if not (base and head) or any(item.against or item.against_device for item in comparison.items):
        return ""
    is_itself = base.commit == head.commit and not (base.dirty or head.dirty)
    return f"{head} against {'itself' if is_itself else base}: "


def _code(text: str) -> str:
    """Within a code span nothing is a link, a mention or HTML."""
    text = harmless(text[:200]).replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`" if text else ""
