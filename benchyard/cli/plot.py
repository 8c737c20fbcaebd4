"""A history drawn with Braille dots, two across and four up in each character."""

from collections.abc import Mapping, Sequence

from benchyard.models.wording import quantity

_BLANK = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_ROWS = 8


def plot(values: Sequence[float], unit: str, marks: Mapping[int, str], width: int) -> list[str]:
    """`marks` has a character to put under each of some points."""
    lowest, highest = min(values), max(values)
    labels = {0: quantity(highest, unit), _ROWS - 1: quantity(lowest, unit)}
    if lowest == highest:
        labels = {_ROWS // 2: labels[0]}
    margin = max(map(len, labels.values()))
    columns = max(min(width - margin - 2, 2 * len(values)), 1)
    cells = [[_BLANK] * columns for _ in range(_ROWS)]
    axis = ["\u2500"] * columns
    for index, value in enumerate(values):
        x = index * (2 * columns - 1) // max(len(values) - 1, 1)
        share = (highest - value) / (highest - lowest) if highest > lowest else 0.55
        y = round(share * (4 * _ROWS - 1))
        cells[y // 4][x // 2] |= _DOTS[y % 4][x % 2]
        axis[x // 2] = marks.get(index, axis[x // 2])
    rows = [
        f"{labels.get(number, ''):>{margin}} \u2502{''.join(map(chr, row))}"
        for number, row in enumerate(cells)
    ]
    return [*rows, f"{'':>{margin}} \u2514{''.join(axis)}"]
