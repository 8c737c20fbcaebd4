"""Otava's and asv's detectors, in the peers' environment. Only their arithmetic is called.

Reads a JSON request (peer, settings, histories) and prints the indices found and the seconds.
"""

import json
import math
import sys
import time
import warnings
from itertools import pairwise

from asv.step_detect import detect_steps, solve_potts_autogamma
from otava.analysis import compute_change_points


def otava(values, **settings):
    return [int(change.index) for change in compute_change_points(values, **settings)[0]]


def asv(values, penalty=None, smallest=0.0, shortest=1):
    """Tuned, it gets logarithms, another penalty than 4 ln(n) / n, and filters on its result."""
    if penalty is None:
        return [step[0] for step in detect_steps(values)[1:]]
    count = len(values)
    logs = [math.log(value / values[0]) + 1 for value in values]
    beta = penalty * math.log(count) / count
    ends, levels, *_ = solve_potts_autogamma(logs, [1] * count, beta=beta)
    segments = zip([0, *ends], ends, levels, strict=False)
    kept = [(start, level) for start, end, level in segments if end - start >= shortest]
    return [
        index for (_, before), (index, after) in pairwise(kept) if abs(after - before) > smallest
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    peer, settings, histories = json.load(sys.stdin)
    detect = {"otava": otava, "asv": asv}[peer]
    started = time.process_time()
    found = [detect(values, **settings) for values in histories]
    json.dump([found, time.process_time() - started], sys.stdout)
