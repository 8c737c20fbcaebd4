"""Change detection beside Otava and asv, on generated histories and on recorded noise.

    python benchmarks/detection.py FOLDER --nights nights.jsonl

FOLDER holds `synth.py`, whose `generate(seed, count)` yields histories with known steps, and
`score.py`, whose `score(histories, indices)` matches indices to them. `nights.py` records noise.
All three detectors were tuned on seeds from 100 up, and are scored on seeds 0 to 9.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import nights
import numpy as np
import scoreboard
from peers import python_with

from benchyard.stats.changes import analyse
from benchyard.stats.unpaired import judge

LEAST_F1, MOST_OF_OTAVAS_ERRORS = 0.93, 0.5
MARGIN = 5
FIRST_LOOK = 5
PEERS = {
    "otava": ("otava", {}),
    "otava-tuned": ("otava", {"window_len": 200, "max_pvalue": 1e-8, "min_magnitude": 0.02}),
    "asv": ("asv", {}),
    "asv-tuned": ("asv", {"penalty": 3, "smallest": 0.015, "shortest": 5}),
}
"""The tuned settings are the best of `GRIDS`, which `--parts tune` searches."""
GRIDS = {
    "otava": {
        "window_len": (50, 200, 500),
        "max_pvalue": (1e-4, 1e-6, 1e-8, 1e-10),
        "min_magnitude": (0.015, 0.02),
    },
    "asv": {"penalty": (2, 3, 4), "smallest": (0.015, 0.02), "shortest": (5, 10)},
}


def benchyard(histories):
    """For each history the lasting changes and the provisional ones, and the seconds for all."""
    started = time.process_time()
    found = [analyse(values).changes for values in histories]
    seconds = time.process_time() - started
    lasting = [[x.index for x in changes if not x.provisional] for changes in found]
    return lasting, [[x.index for x in changes if x.provisional] for changes in found], seconds


def peer(name, settings, histories):
    python = python_with("apache-otava==0.8.0", "asv==0.6.6")
    command = [python, Path(__file__).with_name("detection_peers.py")]
    request = json.dumps([name, settings, histories])
    done = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True)
    found, seconds = json.loads(done.stdout)
    return found, [[] for _ in found], seconds


def scored(detect, histories):
    from score import score

    found, _, seconds = detect([history["values"] for history in histories])
    return score(histories, {x["id"]: y for x, y in zip(histories, found, strict=True)}), seconds


def generated(seed, count=240):
    from synth import generate

    return list(generate(seed, count))


def recorded(path, length, step=0.0):
    """Pieces of the recorded nights. With `step`, each gets one, up or down."""
    random, histories = np.random.default_rng(0), []
    for name, values in nights.read(path).items():
        for start in range(0, len(values) - length + 1, length):
            piece, index = (
                np.array(values[start : start + length]),
                random.integers(20, length - 20),
            )
            piece[index:] *= (1 + step) ** random.choice((-1, 1))
            changes = [[int(index)] if step else []]
            histories.append(
                {"id": f"{name}-{start}", "values": piece.tolist(), "changes": changes}
            )
    return histories


def near(index, others):
    return any(abs(index - other) <= MARGIN for other in others)


def replayed(detect, histories):
    """Each history as it grows. An alert is an index that is not near an earlier alert's."""
    prefixes = [
        x["values"][:count] for x in histories for count in range(FIRST_LOOK, len(x["values"]) + 1)
    ]
    looks = zip(*detect(prefixes)[:2], strict=True)
    false = provisional = steps = 0
    delays = []
    for history in histories:
        (truth,), alerts, doubts, caught = history["changes"], [], set(), {}
        for count in range(FIRST_LOOK, len(history["values"]) + 1):
            lasting, doubtful = next(looks)
            doubts.update(doubtful)
            alerts += [index for index in lasting if not near(index, alerts)]
            caught = {x: count - x for x in truth if count > x and near(x, lasting)} | caught
        false += sum(not near(index, truth) for index in alerts)
        provisional += sum(not near(index, truth) for index in doubts)
        steps += len(truth)
        delays += caught.values()
    thousands = sum(len(history["values"]) for history in histories) / 1000
    return (
        f"false alerts in 1,000 points {false / thousands:.2f}"
        f" (provisional {provisional / thousands:.2f}), caught {len(delays)} of {steps},"
        f" at a median of {statistics.median(delays or [0])} points"
    )


def whole(detectors, options):
    seeds, f1s = [generated(seed) for seed in range(10)], {}
    for name, detect in detectors.items():
        scores, seconds = zip(*(scored(detect, histories) for histories in seeds), strict=True)
        f1, precision, recall = np.mean([(x.f1, x.precision, x.recall) for x in scores], axis=0)
        f1s[name], worst = f1, min(x.f1 for x in scores)
        yield (
            f"{name}: F1 {f1:.3f} (worst seed {worst:.3f}), precision {precision:.3f},"
            f" recall {recall:.3f}, {sum(seconds):.1f} s"
        )
    if "benchyard" in f1s:
        scoreboard.score("Change detection: F1, mean of ten seeds", f1s["benchyard"], LEAST_F1)
    if f1s.keys() >= {"benchyard", "otava-tuned"}:
        scoreboard.score(
            "Change detection: errors (1 - F1) over tuned Otava's",
            (1 - f1s["benchyard"]) / (1 - f1s["otava-tuned"]),
            MOST_OF_OTAVAS_ERRORS,
            at_most=True,
            note=f"its F1 is {f1s['otava-tuned']:.3f}",
        )


def replay(detectors, options):
    histories = generated(0, options.replayed)
    for name, detect in detectors.items():
        yield f"{name}, first {len(histories)} histories of seed 0: {replayed(detect, histories)}"


def real(detectors, options):
    for name, detect in detectors.items():
        false = scored(detect, recorded(options.nights, 150))[0].false_alarms_per_1000
        planted = {x: scored(detect, recorded(options.nights, 150, x))[0] for x in (0.05, 0.1, 0.2)}
        found = ", ".join(f"{step:.0%}: {x.recall:.2f}" for step, x in planted.items())
        yield f"{name}: false changes in 1,000 points {false:.2f}; recall of steps of {found}"


def real_replay(detectors, options):
    histories = recorded(options.nights, 150, 0.2)
    histories = histories[:: max(len(histories) // options.replayed, 1)]
    for name, detect in detectors.items():
        yield f"{name}, {len(histories)} pieces with a 20% step: {replayed(detect, histories)}"


def comparisons(detectors, options):
    """Each recorded night against the one before, judged as one case of 500."""
    settings = {"cases": 500, "threshold": 0.02, "better": "lower"}
    for processes, past in ((1, 20), (1, 200), (6, 30)):
        histories = (
            np.median(np.reshape(x[len(x) % processes :], (-1, processes)), axis=1).tolist()
            for x in nights.read(options.nights).values()
        )
        pairs = [
            (*values[night : night + 2], noise)
            for values in histories
            for start in range(past, len(values) - 11, 10)
            for noise in [analyse(values[start - past : start]).noise]
            for night in range(start, start + 10)
        ]
        same, planted = (
            [judge(base, head * factor, noise, noise, **settings) for base, head, noise in pairs]
            for factor in (1, 2)
        )
        flagged = sum(x.verdict in ("slower", "faster") for x in same)
        yield (
            f"after {past} nights, each the median of {processes} processes:"
            f" {flagged} of {len(same)} same-code cases flagged,"
            f" {np.mean([x.low <= 1 <= x.high for x in same]):.1%} of intervals hold 1,"
            f" {np.mean([x.verdict == 'slower' for x in planted]):.0%} of doublings caught"
        )


def speed(detectors, options):
    random = np.random.default_rng(0)
    for count in (4, 100, 1000, 10_000, 100_000):
        noise = random.normal(0, 0.01, count) + 0.3 * (random.random(count) < 0.03)
        values = np.exp(noise + 0.1 * (np.arange(count) % 500 > 60)).tolist()
        seconds = min(timeit.repeat(partial(analyse, values), number=1, repeat=7))
        yield f"{count} points with steps and spikes: {seconds * 1e3:.3f} ms"
    noise = analyse(values).noise
    call = partial(judge, 1, 1.03, noise, noise, cases=500, threshold=0.02, better="lower")
    yield f"one unpaired verdict: {min(timeit.repeat(call, number=1000)) * 1e3:.1f} us"


def tune(detectors, options):
    histories = generated(100) + generated(101)
    for name in GRIDS.keys() & detectors.keys():
        for values in itertools.product(*GRIDS[name].values()):
            settings = dict(zip(GRIDS[name], values, strict=True))
            score, _ = scored(partial(peer, name, settings), histories)
            yield f"{name} {settings}: F1 {score.f1:.3f}"


def main():
    general, on_nights = (whole, replay, speed), (real, real_replay, comparisons)
    parts = {part.__name__: part for part in (*general, *on_nights, tune)}
    detectors = {"benchyard": benchyard} | {x: partial(peer, *y) for x, y in PEERS.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nights", type=Path, help="what nights.py recorded, 250 nights or more")
    parser.add_argument("--parts", nargs="+", choices=parts)
    parser.add_argument("--only", nargs="+", choices=detectors, default=detectors)
    parser.add_argument("--replayed", type=int, default=60, help="how many histories to replay")
    options = parser.parse_args()
    chosen = [parts[x] for x in options.parts or ()] or general + (
        on_nights if options.nights else ()
    )
    if set(chosen) & set(on_nights) and not options.nights:
        parser.error("the parts on recorded noise need --nights")
    sys.path.append(str(options.folder))
    analyse([1] * 9 + [2] * 9)  # Imports SciPy, outside the timings.
    for part in chosen:
        print(part.__name__)
        for line in part({name: detectors[name] for name in options.only}, options):
            print(" ", line, flush=True)


if __name__ == "__main__":
    main()
