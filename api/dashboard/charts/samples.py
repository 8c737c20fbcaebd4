"""One result's samples: how they are distributed, and how they came."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from benchyard.api.dashboard.charts.plot import Line, Mark, Plot, Scale, reach
from benchyard.models import MetricDetail
from benchyard.models.wording import counted, quantity

_MOST_MARKS = 400
_MOST_ROUNDS_MARKED = 40


def distribution(metric: MetricDetail) -> Plot:
    samples = np.array(metric.samples)
    x = Scale([samples.min().item(), samples.max().item()], metric.unit, log=True, margin=0.04)
    bins = min(max(2 * math.isqrt(len(samples)), 10), 48)
    edges = (np.geomspace if x.log else np.linspace)(samples.min(), samples.max(), bins + 1)
    counts, _ = np.histogram(samples, np.maximum.accumulate(edges))
    bars = [
        (a, b, count, f"{counted(count, 'sample')} from {x.label(a)} to {x.label(b)}")
        for (a, b), count in zip(itertools.pairwise(edges.tolist()), counts.tolist(), strict=True)
        if count
    ]
    y = Scale([0, max(1.15 * counts.max().item(), 4)], margin=0)
    rules = [(metric.value, quantity(metric.value, metric.unit))]
    return Plot("How many samples had each value", x, y, "", bars=bars, rules=rules)


def in_order(metric: MetricDetail, warmup: Sequence[float]) -> Plot:
    def mark(index: int, value: float) -> Mark:
        return Mark(index, value, tip=f"sample {index}: {quantity(value, metric.unit)}")

    samples = metric.samples
    lines = [Line("samples", [mark(x, samples[x]) for x in _extremes(samples)], joined=False)]
    if warmup:
        # A quarter of the width at most, however many samples follow.
        step = min(max(len(samples) / 4 / len(warmup), 0.25), max(len(samples) / 40, 1))
        marks = [
            Mark((index - len(warmup)) * step - 0.5, y, tip=f"warm-up: {quantity(y, metric.unit)}")
            for index, y in enumerate(warmup)
        ]
        lines.insert(0, Line("warm-up, not counted", marks, "guide"))
    for style, (name, extreme) in enumerate(
        {"worst": metric.worst, "best": metric.best}.items(), 1
    ):
        lines.append(Line(name, [mark(extreme.index, extreme.value)], style))
    x = Scale([each.x for line in lines for each in line.marks], margin=0.02)
    x.tick_at(
        {y: f"{y:,}" for y in range(0, len(samples), 10 ** len(str(len(samples) // 40)) // 2)}
    )
    starts = list(itertools.accumulate(metric.round_sizes[:-1], initial=0))
    rules = [(each - 0.5, "") for each in starts] if len(starts) <= _MOST_ROUNDS_MARKED else []
    y = Scale(reach(lines), metric.unit, log=True)
    label = "sample; an upright line starts a round" if rules else "sample"
    return Plot("Each sample, in the order taken", x, y, label, lines, rules=rules)


def _extremes(samples: Sequence[float]) -> Sequence[int]:
    """Of too many, each stretch's lowest and highest, so that no spike is lost."""
    step = math.ceil(2 * len(samples) / _MOST_MARKS)
    indices = range(len(samples))
    stretches = (indices[start : start + step] for start in indices[::step])
    return sorted({pick(x, key=samples.__getitem__) for x in stretches for pick in (min, max)})
