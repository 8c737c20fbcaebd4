"""One benchmark's results over its parameters: a scaling curve and heat maps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from benchyard.api.dashboard.charts.plot import Line, Mark, Plot, Scale, is_number, reach, thinned
from benchyard.models import Device, Result
from benchyard.models.wording import DeviceLabels, assignments, interval, quantity
from benchyard.orchestrator.sheet import Row, in_value_order

MOST_LINES = 8
_MOST_MARKS, _MOST_MAPS, _MOST_COLUMNS, _MOST_MAP_ROWS = 60, 6, 10, 12
_SHADES = 7
_THREADS = "threads"


class HeatMap(NamedTuple):
    name: str
    device: Device
    columns: Sequence[Any]
    rows: Sequence[tuple[Any, Sequence[tuple[Row | None, int]]]]
    """Each has its value, and its cells with their shades. Darker is more."""


class Variants:
    """Names for what ran the same work: a device, an implementation, a thread count and a side."""

    def __init__(self, rows: Iterable[Row | Result], by_threads: bool = True) -> None:
        self._by_threads = by_threads
        examples = {self._key(x): x for x in rows}
        label = DeviceLabels(x.device for x in examples.values())
        several = len({x.implementation for x in examples.values()}) > 1
        self._names, self.devices = {}, {}
        for key, x in examples.items():
            threads = f"x{x.threads}" if by_threads and x.threads > 1 else None
            implementation = x.implementation if several else None
            words = (label.bare(x.device), threads, implementation, x.side)
            self._names[key] = name = " ".join(filter(None, words))
            self.devices[name] = x.device

    def __call__(self, row: Row | Result) -> str:
        return self._names[self._key(row)]

    def _key(self, x: Row | Result) -> tuple[Any, ...]:
        return x.device.device_class, x.implementation, self._by_threads and x.threads, x.side


class Sweep:
    """`wanted` may name the axes, as `x` and `y`, and hold another at a value, as `at.NAME`."""

    def __init__(self, rows: Sequence[Row], wanted: Mapping[str, str]) -> None:
        self._rows = rows
        names = dict.fromkeys(name for keys in {tuple(x.params) for x in rows} for name in keys)
        self._columns: dict[str, list[Any]] = {
            name: [x.params.get(name) for x in rows] for name in names
        }
        self._columns.setdefault(_THREADS, [x.threads for x in rows])
        self.axes = {
            name: sorted(values, key=in_value_order)
            for name, column in self._columns.items()
            if len(values := set(column)) > 1
        }
        likeliest = sorted(self.axes, key=self._unlikeliness)
        self.x = wanted["x"] if wanted.get("x") in self.axes else next(iter(likeliest), None)
        self.free = [name for name in likeliest if self._is_free(name)]
        """The parameters that vary apart from x."""
        self.y = wanted["y"] if wanted.get("y") in self.free else next(iter(self.free), None)
        self.variants = Variants(rows, by_threads=self.x != _THREADS)
        self.held: dict[str, Any] = {}
        for name in reversed(self.free):
            # Each among those that go with the others, as the cases need not fill a grid.
            counts = Counter(self._columns[name][index] for index in self._at(self.held))
            stated = [x for x in counts if str(x) == wanted.get(f"at.{name}")]
            fullest = max(counts, key=lambda x: (counts[x], in_value_order(x)))
            self.held[name] = stated[0] if stated else fullest

    def slice(self, most: int) -> list[Row]:
        """The rows along x, at no more than so many of its values."""
        indices = self._at(self.held)
        if self.x is None:
            return [self._rows[index] for index in indices]
        column = self._columns[self.x]
        kept = thinned(sorted({column[index] for index in indices}, key=in_value_order), most)
        return [self._rows[index] for value in kept for index in indices if column[index] == value]

    def curve(self) -> Plot | None:
        if self.x is None:
            return None
        values, column = self.axes[self.x], self._columns[self.x]
        is_numeric = all(map(is_number, values))
        place = {x: x if is_numeric else index for index, x in enumerate(values)}
        held, by = dict(self.held), None
        if self.y and len(self.variants.devices) == 1 and len(self.axes[self.y]) <= MOST_LINES:
            by = self.y
            del held[by]
        marks, devices = defaultdict[str, list[Mark]](list), {}
        for index in self._at(held):
            if (row := self._rows[index]).value is not None:
                name = assignments({by: row.params.get(by)}) if by else self.variants(row)
                tip = f"{name}, {self.x}={column[index]}: {in_words(row)}"
                ends = (None, None) if row.estimated else (row.low, row.high)
                marks[name].append(Mark(place[column[index]], row.value, *ends, tip, row.id))
                devices[name], unit = row.device, row.unit
        lines = [
            # Nothing lies between two words, so their marks stand alone.
            Line(
                name,
                thinned(sorted(own, key=lambda x: x.x), _MOST_MARKS),
                style,
                devices[name],
                joined=is_numeric,
            )
            for style, (name, own) in zip(range(MOST_LINES), marks.items(), strict=False)
        ]
        if not lines:
            return None
        drawn = {mark.x for line in lines for mark in line.marks}
        x = Scale(drawn, log=is_numeric, margin=0.04)
        x.tick_at(
            {at: x.label(y) if is_numeric else str(y) for y, at in place.items() if at in drawn}
        )
        label = f"{self.x} at {assignments(held)}" if held else self.x
        label += f"; {MOST_LINES} of {len(marks)} lines" if len(marks) > MOST_LINES else ""
        return Plot(f"Scaling over {self.x}", x, Scale(reach(lines), unit, log=True), label, lines)

    def heat_maps(self) -> list[HeatMap]:
        if not (self.x and self.y):
            return []
        across, down = self._columns[self.x], self._columns[self.y]
        columns = thinned(self.axes[self.x], _MOST_COLUMNS)
        heights = thinned(self.axes[self.y], _MOST_MAP_ROWS)
        grids = defaultdict[str, dict[tuple[Any, Any], Row]](dict)
        for index in self._at({x: value for x, value in self.held.items() if x != self.y}):
            if across[index] in columns and down[index] in heights:
                row = self._rows[index]
                grids[self.variants(row)][across[index], down[index]] = row
        maps = []
        for name, grid in grids.items():
            if values := [x.value for x in grid.values() if x.value is not None]:
                scale = Scale(values, log=True, margin=0)
                rows = [(y, [_shaded(grid.get((x, y)), scale) for x in columns]) for y in heights]
                maps.append(HeatMap(name, self.variants.devices[name], columns, rows))
        return maps[:_MOST_MAPS]

    def _at(self, held: Mapping[str, Any]) -> Sequence[int]:
        indices: Sequence[int] = range(len(self._rows))
        for name, value in held.items():
            column = self._columns[name]
            indices = [index for index in indices if column[index] == value]
        return indices

    def _unlikeliness(self, name: str) -> tuple[Any, ...]:
        values = self.axes[name]
        return name in ("seed", _THREADS), not all(map(is_number, values)), -len(values)

    def _is_free(self, name: str) -> bool:
        """In a sweep of squares, the height follows from the width."""
        if self.x is None or name == _THREADS:
            return False
        pairs = set(zip(self._columns[self.x], self._columns[name], strict=True))
        return len(pairs) > len(self.axes[self.x])


def in_words(row: Row) -> str:
    if row.value is None:
        return row.status
    return f"{'~' * row.estimated}{quantity(row.value, row.unit)} {interval(row)}".rstrip()


def _shaded(row: Row | None, scale: Scale) -> tuple[Row | None, int]:
    if row is None or row.value is None:
        return row, 0
    return row, 1 + round(scale.at(row.value) / 100 * (_SHADES - 1))
