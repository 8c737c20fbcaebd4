"""From a benchmark's axes and explicit cases to canonical parameters."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from benchyard.errors import InvalidInput
from benchyard.models import BenchmarkEntry
from benchyard.models.input import whole
from benchyard.orchestrator.catalogue import Listing
from benchyard.spelling import unknown

type Params = dict[str, Any]
type Axes = dict[str, list[Any]]


class Cases:
    """Grids of parameters; an explicit case is a grid of one. Counting does not expand them."""

    def __init__(
        self, entry: BenchmarkEntry, overrides: Axes, listing: Listing, place: str
    ) -> None:
        self._listing, info = listing, listing.info
        self._defaults = {name: x.default for name, x in info.params.items() if not x.required}
        self._overrides = self._own(overrides)
        self._grids: dict[str, Axes] = {}
        axes = self._own(entry.params)
        explicit = [self._own(case) for case in entry.cases or ()]
        # Cases that are all about a file's other benchmarks say nothing about this one.
        explicit = explicit if any(explicit) or not any(entry.cases or ()) else []
        if axes or (not explicit and (info.axes or not info.cases)):
            self._grids[f"{place}.params"] = info.axes | axes
        for index, case in enumerate(explicit or ([] if axes else info.cases)):
            # Where a case names no value and there is no default, the declared axis applies.
            open_axes = {x: axis for x, axis in info.axes.items() if x not in self._defaults}
            self._grids[f"{place}.cases[{index}]"] = open_axes | {x: [v] for x, v in case.items()}

    def _own(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name in self._listing.info.params}

    def count(self) -> int:
        grids = (grid | self._overrides for grid in self._grids.values())
        return sum(math.prod(map(len, grid.values())) for grid in grids)

    def expand(self, memory_bytes: int) -> list[Params]:
        """Defaults are filled in, and a case that is given twice appears once."""
        distinct = {}
        for place, given in self._given():
            params = self._canonical(given, place)
            self._check_memory(params, memory_bytes, place)
            distinct[repr(params)] = params
        return list(distinct.values())

    def _given(self) -> Iterator[tuple[str, Params]]:
        self._check_axes(self._overrides, "override_params")
        for place, stated in self._grids.items():
            self._check_axes(stated, place)
            grid = stated | self._overrides
            for combination in itertools.product(*grid.values()):
                yield place, dict(zip(grid, combination, strict=True))

    def _check_axes(self, axes: Axes, place: str) -> None:
        known = self._listing.info.params
        for name, axis in axes.items():
            try:
                if name not in known:
                    raise ValueError(unknown("parameter", name, known))
                if not axis:
                    raise ValueError("must not be empty")
                for value in axis:
                    known[name].check(whole(value))
            except ValueError as error:
                raise InvalidInput((f"{place}.{name}", str(error))) from None

    def _canonical(self, given: Params, place: str) -> Params:
        benchmark = self._listing.benchmark
        params: Mapping[str, Any] = self._defaults | given
        for name in self._listing.info.params.keys() - params.keys():
            raise InvalidInput((f"{place}.{name}", "needs a value, as it has no default"))
        try:
            params = benchmark.complete(params) if benchmark and benchmark.complete else params
            if benchmark and benchmark.validate:
                benchmark.validate(params)
        except ValueError as error:
            raise InvalidInput((place, str(error))) from None
        return {name: whole(params[name]) for name in self._listing.info.params}

    def _check_memory(self, params: Params, allowed: int, place: str) -> None:
        estimate = self._listing.benchmark and self._listing.benchmark.memory
        if callable(estimate) and (needed := estimate(params)) > allowed:
            cause = (
                f"the case {params} needs {needed / 2**30:.3g} GiB of memory, and "
                f"measure.memory_bytes allows {allowed / 2**30:.3g} GiB"
            )
            raise InvalidInput((place, cause))
